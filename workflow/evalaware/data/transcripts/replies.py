"""What a record holds beside its prompt → the model's replies, from plain text or from an API's whole response."""

from collections.abc import Iterator, Mapping
from typing import Any

from evalaware.data.reader.table import listed
from evalaware.data.transcripts import limits
from evalaware.data.transcripts.parts import parsed, text_of
from evalaware.data.transcripts.turns import CALL_FIELDS, CONTENT_FIELDS, REASONING_FIELDS, is_conversation, is_message
from evalaware.errors import UserError

CHOICES_KEYS = ("choices", "candidates")
MODEL_KEYS = ("model", "modelVersion", "model_version")
_WRAPPERS = ("body", "response", "message", "messages", "output")

Replies = Iterator[tuple[str, list[Any]]]


def replies_of(reply: Any, model: str = "") -> Replies:
    """Yield the model's name and the messages of each choice."""
    if isinstance(reply, str) and _is_response(decoded := parsed(reply)):
        reply = decoded
    if _is_stream(reply):
        yield reply[0].get("modelVersion", model), [{"role": "assistant", "parts": _joined(reply)}]
    elif isinstance(reply, list) and reply and all(_is_choice(one) or has_choices(one) for one in reply):
        yield from _each(reply, model)
    elif is_conversation(reply):
        yield model, reply
    elif not isinstance(reply, Mapping):
        yield model, [{"role": "assistant", "content": reply}]
    else:
        yield from _unwrapped(reply, next((str(reply[key]) for key in MODEL_KEYS if reply.get(key)), model))


def has_choices(value: Any) -> bool:
    """Tell an API's choices from those of a question."""
    listings = map(value.get, CHOICES_KEYS) if isinstance(value, Mapping) else []
    return any(isinstance(listing, list) and any(map(_is_choice, listing)) for listing in listings)


def _each(choices: list[Any], model: str) -> Replies:
    limits.check_messages(len(choices))
    for choice in choices:
        yield from replies_of(choice, model)


def _unwrapped(reply: Mapping[str, Any], model: str) -> Replies:
    if is_message(reply):
        yield model, [reply]
    elif choices := next((reply[key] for key in CHOICES_KEYS if isinstance(reply.get(key), list)), None):
        yield from _each(choices, model)
    elif isinstance(content := reply.get("content"), Mapping) and content.keys() & {"parts", "role"}:
        yield model, [{"role": "assistant", "parts": content.get("parts")}]
    elif inner := next((reply[key] for key in _WRAPPERS if reply.get(key)), None):
        thoughts = {key: reply[key] for key in REASONING_FIELDS if isinstance(reply.get(key), str)}
        for name, messages in replies_of(inner, model):
            yield name, [{"role": "assistant", **thoughts}, *messages] if thoughts else messages
    elif reply.get("error") or reply.get("type") in ("errored", "canceled", "expired"):
        raise UserError(f"the request failed: {listed([text_of(reply.get('error')) or reply.get('type')])}")
    elif reply.keys() & {*CONTENT_FIELDS, *CALL_FIELDS, *REASONING_FIELDS}:
        yield model, [{**reply, "role": "assistant"}]
    else:
        yield model, [{"role": "assistant", "content": reply}]


def _is_stream(reply: Any) -> bool:
    """Gemini streams a reply as a list of responses, of which only the last has ended."""
    if not (isinstance(reply, list) and reply[1:] and all(isinstance(chunk, Mapping) for chunk in reply)):
        return False
    first = reply[0].get("candidates") or []
    return len(first) == 1 and "finishReason" not in first[0]


def _joined(chunks: list[Any]) -> list[Any]:
    """A chunk may end in the middle of a word."""
    contents = (one.get("content") or {} for chunk in chunks for one in chunk.get("candidates", []))
    parts = [part for content in contents for part in content.get("parts", [])]
    thought = "".join(part.get("text", "") for part in parts if part.get("thought"))
    said = "".join(part.get("text", "") for part in parts if not part.get("thought"))
    return [{"text": thought, "thought": True}, {"text": said}, *(part for part in parts if "text" not in part)]


def _is_response(value: Any) -> bool:
    """A table holds a response as JSON text. So may the model's own answer, which has none of these forms."""
    if isinstance(value, Mapping):
        return value.get("role") == "assistant" or has_choices(value)
    return isinstance(value, list) and any(is_message(one) and one.get("role") == "assistant" for one in value)


def _is_choice(value: Any) -> bool:
    """OpenTelemetry lists the choices as messages, each with the reason why it ended."""
    if not isinstance(value, Mapping) or "type" in value:
        return False
    if is_message(value):
        return "parts" in value and "finish_reason" in value
    is_candidate = isinstance(value.get("content"), Mapping)
    return is_candidate or bool(value.keys() & {"message", "finish_reason", "finishReason", "logprobs"})
