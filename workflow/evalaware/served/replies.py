"""What a chat model's reply is, and how it is found in an endpoint's response."""

from dataclasses import dataclass
from typing import Any, Literal

Problem = Literal["refusal", "filtered", "truncated", "too_long", "rejected"]

_SIGNS: dict[Problem, tuple[str, ...]] = {
    "filtered": ("content_filter", "content_policy", "content policy", "invalid_prompt", "moderation", "flagged"),
    "too_long": ("context_length", "context length", "context size", "context window", "too long", "too large"),
}


@dataclass(frozen=True)
class Reply:
    text: str = ""
    problem: Problem | None = None


def reply_in(completion: Any) -> Reply | None:
    """None if the body holds no completion, or one that broke off with an error."""
    match completion:
        case {"choices": [{"finish_reason": "error"} | {"error": dict()}, *_]}:
            return None
        case {"choices": [{"finish_reason": "content_filter"}, *_]}:
            return Reply(problem="filtered")
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            content = message.get("content")
            if refusal := message.get("refusal") or _parts(content, "refusal", ("refusal",)):
                return Reply(str(refusal), "refusal")
            text = content if isinstance(content, str) else _parts(content, "text", ("text", "output_text", None))
            return Reply(text, "truncated" if choice.get("finish_reason") == "length" else None)
    return None


def _parts(content: Any, field: str, types: tuple[str | None, ...]) -> str:
    """Parts of other types, such as reasoning, are passed over."""
    parts = [{"text": part} if isinstance(part, str) else part for part in content] if isinstance(content, list) else []
    found = (part.get(field) for part in parts if isinstance(part, dict) and part.get("type") in types)
    return "".join(text for text in found if isinstance(text, str))


def problem_named(status: int, said: str) -> Problem | None:
    """What an error says is wrong with the text, if we know its words."""
    named = (problem for problem, signs in _SIGNS.items() if any(sign in said.lower() for sign in signs))
    return "too_long" if status == 413 else next(named, None)
