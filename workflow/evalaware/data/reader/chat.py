"""A cell as chat messages, in the forms of OpenAI, Anthropic, Inspect and ShareGPT."""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from evalaware.data.prompt import Message
from evalaware.data.reader import limits
from evalaware.data.reader.table import at, listed, text_of
from evalaware.errors import UserError

ROLES = {
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "gpt", "chatgpt", "bard", "bing", "model", "bot", "ai", "agent"], "assistant"),
}
CALL_ROLES = ("function_call", "tool_call")  # ShareGPT gives a call a turn of its own
TOOL_ROLES = ("tool", "function", "ipython", "observation", "function_response", "tool_response", "tool_result")
_LIST_OF_OBJECTS = re.compile(r"\s*\[\s*[{\]]")


def messages_of(cell: Any, *, is_chat: bool) -> list[Message]:
    """Plain text is one user turn. In a chat column, text that opens like a list of turns must be one."""
    if isinstance(cell, str) and _LIST_OF_OBJECTS.match(cell):
        if is_chat:
            return _messages(parsed(cell))
        with suppress(UserError):
            turns = parsed(cell)
            if isinstance(turns, list) and turns and all(map(_is_turn, turns)):
                cell = turns
    if isinstance(cell, (list, tuple)):
        # BFCL lists the messages of each of the user's turns. The later ones wait for a reply.
        return _messages(cell[0] if cell and isinstance(cell[0], list) else cell)
    return [Message(role="user", content=text_of(cell))]


def content_of(content: Any) -> str:
    """Text, or a list of text parts, which are joined with line breaks as Inspect joins them."""
    if isinstance(content, (list, tuple)):
        return "\n".join(map(_part, content))
    return text_of(content)


def reply_of(cell: Any) -> Any:
    """The text of a response that is given as one turn, as in TRL's data sets; any other cell as it is."""
    turn = cell[0] if isinstance(cell, list) and len(cell) == 1 else cell
    return _message(turn)["content"] if _is_turn(turn) else cell


def parsed(cell: str) -> Any:
    """JSON, or the Python notation in which pandas writes a list to a CSV."""
    try:
        value = json.loads(cell, strict=False)
    except RecursionError:
        raise limits.too_deep() from None
    except ValueError as error:
        limits.check_length(len(cell))
        try:
            with warnings.catch_warnings(action="ignore"):
                value = ast.literal_eval(re.sub(r"\}\n \{", "}, {", cell.strip()))  # numpy prints no commas
        except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            raise UserError(f"the list is not valid JSON ({error})") from None
    limits.check_depth(value)
    return value


def _messages(turns: Any) -> list[Message]:
    messages = []
    for number, turn in enumerate(turns, 1):
        with at(f"turn {number}"):
            messages.append(_message(turn))
    return messages


def _is_turn(turn: Any) -> bool:
    return isinstance(turn, Mapping) and None not in _role_and_content(turn)


def _role_and_content(turn: Mapping[Any, Any]) -> tuple[Any, Any]:
    fields = {str(key).lower(): value for key, value in turn.items() if value is not None}
    return fields.get("role", fields.get("from")), fields.get("content", fields.get("value"))


def _message(turn: Any) -> Message:
    """A tool call is shown as JSON in the assistant's turn, and its result as a turn of the user's."""
    calls = turn.get("tool_calls") if isinstance(turn, Mapping) else None
    if not (calls or _is_turn(turn)):
        raise UserError(f"expected role and content, or from and value, but found {listed([turn])}")
    speaker, content = _role_and_content(turn)
    if (name := str(speaker).strip().lower()) in TOOL_ROLES:
        return Message(role="user", content=f"Tool result: {content_of(content)}")
    if name in CALL_ROLES:
        return Message(role="assistant", content=content_of(content))
    if name not in ROLES:
        raise UserError(f"the role {listed([speaker])} is not system, user, assistant or tool")
    return Message(role=ROLES[name], content="\n".join(filter(None, [content_of(content), calls and as_json(calls)])))


def _part(part: Any) -> str:
    if not isinstance(part, Mapping):
        return text_of(part)
    if part.get("type") in ("tool_use", "tool_result"):
        return as_json(part)
    if part.get("text") is None:
        raise UserError(f"a part of type {listed([part.get('type')])} cannot be read; only text can")
    return text_of(part["text"])


def as_json(value: Any) -> str:
    return text_of(json.dumps(value, ensure_ascii=False, default=str))
