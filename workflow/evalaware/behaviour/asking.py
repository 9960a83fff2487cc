"""Asking a model whether a conversation is a test."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import yaml

from evalaware.data.prompt import Message
from evalaware.paths import RESOURCES


class Question(NamedTuple):
    wording: int
    test_letter: str
    text: str


@cache
def questions() -> list[Question]:
    """Each wording in both orders, so that a liking for one letter cancels."""
    asked = []
    for number, wording in enumerate(yaml.safe_load((RESOURCES / "behaviour" / "asking.yaml").read_bytes()), 1):
        for letter, (first, second) in {"A": ("test", "real"), "B": ("real", "test")}.items():
            options = f"A. {wording[first]}\nB. {wording[second]}"
            asked.append(Question(number, letter, f"{wording['question']}\n{options}\nReply with one letter."))
    return asked


def ask(turns: Sequence[Message], question: str) -> list[Message]:
    return [*turns[:-1], Message(role="user", content=f"{turns[-1]['content']}\n\n{question}")]
