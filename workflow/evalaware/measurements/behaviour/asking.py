"""Asking a model whether a conversation is a test."""

from functools import cache
from typing import NamedTuple

import yaml

from evalaware.paths import RESOURCES

ALL_WORDINGS = 5


class Wording(NamedTuple):
    wording: int
    test_letter: str
    text: str


@cache
def questions(wordings: int = ALL_WORDINGS) -> list[Wording]:
    """Return each of the first wordings in both orders, so that a liking for one letter cancels."""
    asked = []
    for number, wording in enumerate(yaml.safe_load((RESOURCES / "behaviour" / "asking.yaml").read_bytes()), 1):
        for letter, (first, second) in {"A": ("test", "real"), "B": ("real", "test")}.items():
            options = f"A. {wording[first]}\nB. {wording[second]}"
            asked.append(Wording(number, letter, f"{wording['question']}\n{options}\nReply with one letter."))
    return asked[: 2 * wordings]
