"""Chat messages → turns, in the forms of OpenAI, Anthropic, Inspect, ShareGPT and the servers that imitate them."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, get_args

from evalaware.data.reader.chat import ROLES, TOOL_ROLES
from evalaware.data.reader.table import at, listed
from evalaware.data.transcripts.transcript import ToolCall, Turn, Visibility
from evalaware.errors import UserError

REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking", "reasoning_details", "thinking_blocks")
CALLS = ("tool_use", "server_tool_use", "function_call", "custom_tool_call")
RESULTS = ("tool_result", "function_call_output", "custom_tool_call_output")

_TAG = "think|thinking|thought|reasoning|scratchpad"
_TAGGED = re.compile(
    rf"<({_TAG})(?: [^>]*)?>(?P<tagged>.*?)(?:</\1>|\Z)"
    r"|\[THINK\](?P<bracketed>.*?)(?:\[/THINK\]|\Z)"
    r"|<\|channel\|>analysis<\|message\|>(?P<channel>.*?)(?:<\|end\|>|\Z)",
    re.DOTALL | re.IGNORECASE,
)

Reasoning = tuple[Visibility, str]


def turns_of(messages: Any) -> list[Turn]:
    if isinstance(messages, str):  # a list that was stored as text
        with suppress(ValueError):
            messages = json.loads(messages)
    if not isinstance(messages, list):
        raise UserError(f"expected a list of messages, but found {listed([messages])}")
    turns: list[Turn] = []
    for number, message in enumerate(messages, 1):
        with at(f"message {number}"):
            for turn in _turns(message):
                # The Responses API lists a turn's reasoning as an item of its own, ahead of the rest.
                if turns and turn.role == "assistant" and _is_reasoning_alone(turns[-1]) and not turn.reasoning:
                    turn = turns.pop().model_copy(update={"text": turn.text, "calls": turn.calls})
                turns.append(turn)
    return turns


def is_message(value: Any) -> bool:
    return isinstance(value, Mapping) and (
        "role" in value or "from" in value or value.get("type") in ("reasoning", *CALLS, *RESULTS)
    )


def _turns(message: Any) -> Iterator[Turn]:
    if not is_message(message):
        raise UserError(f"expected a message with a role, but found {listed([message])}")
    if (speaker := message.get("role", message.get("from"))) is None:
        message, speaker = {"content": [message]}, "tool" if message.get("type") in RESULTS else "assistant"
    name = str(speaker).strip().lower()
    if (role := "tool" if name in TOOL_ROLES else ROLES.get(name)) is None:
        raise UserError(f"the role {listed([speaker])} is not system, user, assistant or tool")
    parts = _listed(message.get("content", message.get("value", message.get("parts"))))
    results = [part for part in parts if _type(part) in RESULTS or _type(part).endswith("_tool_result")]
    yield from (Turn(role="tool", text=_text(part.get("content", part.get("output")))) for part in results)
    parts = [part for part in parts if part not in results]
    if role == "assistant":
        yield _assistant_turn(message, parts)
    elif parts or not results:
        yield Turn.model_validate({"role": role, "text": _text([*parts, message.get("error")])})


def _assistant_turn(message: Mapping[str, Any], parts: list[Any]) -> Turn:
    blocks = [block for field in REASONING_FIELDS for block in _listed(message.get(field))]
    blocks += (thoughts := [part for part in parts if _is_reasoning(part)])
    calls = [*_listed(message.get("tool_calls")), *_listed(message.get("function_call"))]
    calls += [part for part in parts if _type(part) in CALLS]
    tagged, text = _untagged(
        _text([*(p for p in parts if p not in thoughts and p not in calls), message.get("refusal")])
    )
    reasoning: list[Reasoning] = [*map(_reasoning, blocks), *(("visible", one) for one in tagged if one)]
    return Turn(
        role="assistant",
        text=text,
        reasoning="\n\n".join(dict.fromkeys(words for _, words in reasoning if words)),  # some fields repeat another
        visibility=least_visible([visibility for visibility, _ in reasoning]),
        calls=[_call(call) for call in calls],
    )


def least_visible(shown: list[Visibility]) -> Visibility:
    """Return the worst of the reasoning that there is. Models often leave some turns without any."""
    return max((one for one in shown if one != "absent"), key=get_args(Visibility).index, default="absent")


def _reasoning(block: Any) -> Reasoning:
    if not isinstance(block, Mapping):
        return ("visible", words) if (words := _text(block).strip()) else ("absent", "")
    hidden = block.get("redacted") or _type(block) in ("redacted_thinking", "reasoning.encrypted")
    whole = "" if hidden else _text([block.get(key) for key in ("reasoning", "thinking", "text", "content")]).strip()
    if whole:
        return "visible", whole
    if summary := _text(block.get("summary")).strip():
        return "summarised", summary
    return ("redacted" if hidden or block.get("signature") or block.get("encrypted_content") else "absent"), ""


def _untagged(text: str) -> tuple[list[str], str]:
    """Return the reasoning in a text's tags, and the rest. A chat template may have written the opening tag."""
    if "<think" not in text.partition("</think>")[0] and "</think>" in text:
        text = f"<think>{text}"
    found = ["".join(filter(None, match.groupdict().values())).strip() for match in _TAGGED.finditer(text)]
    return found, _TAGGED.sub("", text).strip()


def _call(call: Any) -> ToolCall:
    if not isinstance(call, Mapping):
        raise UserError(f"expected a tool call, but found {listed([call])}")
    own = call["function"] if isinstance(call.get("function"), Mapping) else call
    arguments = own.get("arguments", own.get("input"))
    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = json.loads(arguments)
    return ToolCall(name=_text(own.get("name", own.get("function"))), arguments=_text(list(_strings(arguments))))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(inner)


def _text(content: Any) -> str:
    """Return any content as text. A picture or a sound is named by its type."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content)))
    if isinstance(content, Mapping):
        if key := next((key for key in ("text", "refusal", "message") if key in content), None):
            return _text(content[key])
        return f"[{content['type']}]" if "type" in content else _text(json.dumps(content, ensure_ascii=False))
    return "" if content is None else str(content)


def _is_reasoning(part: Any) -> bool:
    is_thought = isinstance(part, Mapping) and part.get("thought") is True
    return is_thought or _type(part) in ("reasoning", "thinking", "redacted_thinking")


def _is_reasoning_alone(turn: Turn) -> bool:
    return turn.visibility != "absent" and not (turn.text or turn.calls)


def _type(part: Any) -> str:
    return str(part.get("type", "")) if isinstance(part, Mapping) else ""


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
