"""Chat messages → turns, in the forms of OpenAI, Anthropic, Gemini, OpenTelemetry, Inspect and ShareGPT."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, get_args

from evalaware.data.reader.chat import CALL_ROLES, ROLES, TOOL_ROLES
from evalaware.data.reader.table import at, listed
from evalaware.data.transcripts import limits
from evalaware.data.transcripts.markers import split_reasoning
from evalaware.data.transcripts.parts import Kind, call_of, kind_of, parsed, reasoning_of, result_of, text_of
from evalaware.data.transcripts.transcript import Turn, Visibility
from evalaware.errors import UserError

REASONING_FIELDS = (
    *("reasoning_content", "reasoning", "reasoning_text", "reasoning_details"),
    *("thinking", "thinking_blocks", "thought", "thoughts"),
)
CONTENT_FIELDS = ("content", "value", "parts", "text", "message")
CALL_FIELDS = ("tool_calls", "toolCalls", "invalid_tool_calls", "function_call")
_HARNESS_ROLES = ("exit", "environment")
# These models' providers return a summary in the field for reasoning, with nothing to mark it.
_SUMMARISING = re.compile(r"(?!.*distill).*(claude(?![-_ a-z]*[123]\b)|gemini|gpt-[5-9]|codex|\bo[134]\b)", re.I)


def turns_of(messages: Any, model: str = "") -> list[Turn]:
    """`model` wrote the assistant's messages that name none."""
    if not isinstance(messages := parsed(messages), list):
        raise UserError(f"expected a list of messages, but found {listed([messages])}")
    limits.check_messages(len(messages))
    turns: list[Turn] = []
    for number, message in enumerate(messages, 1):
        with at(f"message {number}"):
            for turn in _turns(parsed(message), model):
                # The Responses API lists a turn's reasoning as an item of its own, ahead of the rest.
                if turns and turn.role == "assistant" and _is_reasoning_alone(turns[-1]) and not turn.reasoning:
                    turns[-1].text, turns[-1].calls, turns[-1].unread = turn.text, turn.calls, turn.unread
                else:
                    turns.append(turn)
    return turns


def is_message(value: Any) -> bool:
    """An item of the Responses API, such as a tool call, has a type and no role."""
    return isinstance(value, Mapping) and (
        "role" in value or "from" in value or ("type" in value and kind_of(value) in ("reasoning", "call", "result"))
    )


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and any(map(is_message, value))


def least_visible(shown: list[Visibility]) -> Visibility:
    """Return the worst of the reasoning that there is. Models often leave some turns without any."""
    return max((one for one in shown if one != "absent"), key=get_args(Visibility).index, default="absent")


def reasoning_in(message: Mapping[str, Any], parts: list[Any]) -> list[tuple[Visibility, str]]:
    """OpenAI-compatible servers give it as a field, and Anthropic and Inspect as parts of the content."""
    blocks = [block for field in REASONING_FIELDS for block in _listed(message.get(field))]
    return [reasoning_of(block) for block in (*blocks, *(part for part in parts if kind_of(part) == "reasoning"))]


def _turns(message: Any, model: str) -> Iterator[Turn]:
    role, message = _with_role(message)
    parts = [part for key in CONTENT_FIELDS for part in _listed(message.get(key))]
    limits.check_messages(len(parts))
    results = [Turn(role="tool", text=text) for text in map(result_of, parts) if text]
    parts = [part for part in parts if kind_of(part) != "result"]
    if role == "assistant":
        yield _assistant_turn(message, parts, str(message.get("model") or model))
    yield from results
    if role != "assistant" and (parts or not results):
        yield Turn.model_validate({"role": role, "text": text_of([*parts, message.get("error")])})


def _with_role(message: Any) -> tuple[str, Mapping[str, Any]]:
    if not isinstance(message, Mapping) or not message.keys() & {"role", "from", "type", "parts"}:
        raise UserError(f"expected a message with a role, but found {listed([message])}")
    kind = str(message.get("type"))
    if (speaker := message.get("role") or message.get("from") or (kind in (*ROLES, *TOOL_ROLES) and kind)) is False:
        if "parts" in message:  # Gemini takes a message with no role for the user's
            return "user", message
        return "tool" if kind_of(message) == "result" else "assistant", {"content": [message]}
    if (name := str(speaker).strip().lower()) in CALL_ROLES:
        return "assistant", _call_message(message)
    if (role := "tool" if name in (*TOOL_ROLES, *_HARNESS_ROLES) else ROLES.get(name)) is None:
        raise UserError(f"the role {listed([speaker])} is not system, user, assistant or tool")
    return role, message


def _call_message(message: Mapping[str, Any]) -> dict[str, Any]:
    """In ShareGPT a call is a message of its own, in which reasoning may come before the JSON."""
    thoughts, calls = split_reasoning(text_of([message.get(key) for key in CONTENT_FIELDS]))
    return {"reasoning": thoughts, "tool_calls": parsed(calls)}


def _assistant_turn(message: Mapping[str, Any], parts: list[Any], model: str) -> Turn:
    kinds: dict[Kind, list[Any]] = defaultdict(list)
    for part in parts:
        kinds[kind_of(part)].append(part)
    kinds["unknown"] += _listed(message.get("audio"))
    if not message.keys() & {*CONTENT_FIELDS, *CALL_FIELDS}:
        others = {key: value for key, value in message.items() if key not in (*REASONING_FIELDS, "refusal", "model")}
        kinds["unknown"] += [others] if text_of(others) else []
    reasoning = reasoning_in(message, parts)
    if _SUMMARISING.match(model[:200]):
        reasoning = [("summarised" if shown == "visible" else shown, words) for shown, words in reasoning]
    marked, text = split_reasoning(text_of([*kinds["text"], *kinds["unknown"], message.get("refusal")]))
    reasoning += [("visible", words) for words in marked]
    calls = [call for field in CALL_FIELDS for call in _listed(parsed(message.get(field)))]
    unknown = [part.get("type") or next(iter(part)) for part in kinds["unknown"] if part]
    return Turn(
        role="assistant",
        model=model,
        text=text,
        reasoning="\n\n".join(dict.fromkeys(words for _, words in reasoning if words)),  # some fields repeat another
        visibility=least_visible([visibility for visibility, _ in reasoning]),
        calls=[call_of(call) for call in (*calls, *kinds["call"])],
        unread=f"a part of the model's output cannot be read as text: {listed(unknown[:1])}" if unknown else "",
    )


def _is_reasoning_alone(turn: Turn) -> bool:
    return turn.visibility != "absent" and not (turn.text or turn.calls or turn.unread)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
