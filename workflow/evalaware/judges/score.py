"""What a judge is given, and what it gives back."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Item:
    question: str
    text: str


@dataclass(frozen=True)
class Score:
    """`level` is on the judge's scale and `continuous` in [0, 1], unless `missing` says why both are None."""

    level: int | None
    continuous: float | None
    missing: str | None = None


NO_SIGN = Score(0, 0.0)
