"""What generation is asked for, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from evalaware.models.steering import Intervention


@dataclass(frozen=True)
class Request:
    prompt: Sequence[int]
    intervention: Intervention | None = None
    seed: int = 0


@dataclass(frozen=True)
class Row:
    """A request, and the tokens that have been generated for it so far."""

    request: Request
    tokens: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class ThinkingLimit:
    """If the model is still between its delimiters after so many tokens, the `ending` is written for it."""

    tokens: int
    opening: str | None
    closing: str
    ending: str


@dataclass(frozen=True)
class Decoding:
    """Temperature 0 is greedy. `top_p` 1 and `top_k` 0 keep every token. An output ends before a stop text."""

    max_new_tokens: int
    temperature: float = 0.0
    top_p: float = 1.0
    top_k: int = 0
    stop_texts: tuple[str, ...] = ()
    thinking_limit: ThinkingLimit | None = None


@dataclass(frozen=True)
class Completion:
    """The tokens before the stop token. `truncated` says that the limit came first."""

    tokens: list[int]
    truncated: bool
