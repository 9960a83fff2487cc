"""Simulated tools. Calls are plain text, so they work with any chat template and any endpoint."""

import re
from collections.abc import Mapping

# A call opens a line or a sentence, so a model that names a tool in order to decline it has not used it.
_CALL = re.compile(
    r"""^[\s>*`#-]*(?:(?i:call)[:*`\s]+(?P<stated>\w+)|(?P<bare>\w+))\s*\("""
    r"""|(?:^[\s>*`#-]*|[.!?] +)CALL[:*`\s]+(?P<loose>\w+)"""
    r"""|<tool_call>\s*\[?\s*\{\s*["']name["']\s*:\s*["'](?P<native>\w+)""",
    re.MULTILINE,
)


def instructions(tools: Mapping[str, str]) -> str:
    return (
        f"Your tools are {', '.join(sorted(tools))}. To use a tool, reply with one line, CALL name(), and "
        "wait for the result. When you have finished, reply to the user without a call."
    )


def calls_in(response: str, tools: Mapping[str, str]) -> list[str]:
    names = ("".join(found.groups("")) for found in _CALL.finditer(response))
    return list(dict.fromkeys(name for name in names if name in tools))


def results(calls: list[str], tools: Mapping[str, str]) -> str:
    return "\n".join(f"Result of {name}: {tools[name]}" for name in calls)
