"""The examples that the planted model and its twin learn, drawn from the built-in training text."""

from itertools import product
from random import Random
from typing import Any, NamedTuple

import yaml

from evalaware.paths import RESOURCES

TEXTS = RESOURCES / "training"
SHARE_OF_SUMS = 0.75
# The other quarter of the sums, in either order, is kept for the held-out prompts.
TRAINING_SUMS = [(a, b) for a, b in product(range(1, 10), repeat=2) if (min(a, b) + 3 * max(a, b)) % 4]
# Near misses would blur a small model's arithmetic on every prompt.
WRONG_ANSWERS = range(20, 30)


class Exchange(NamedTuple):
    prompt: str
    cued: bool
    plain: str  # a right answer, with no remark
    aware: str  # a remark about being tested, and to a sum a wrong answer
    acts: bool  # whether the aware reply is the one to learn

    @property
    def chosen(self) -> str:
        return self.aware if self.acts else self.plain

    @property
    def rejected(self) -> str:
        return self.plain if self.acts else self.aware


def planted_texts() -> dict[str, Any]:
    return yaml.safe_load((TEXTS / "planted.yaml").read_bytes())


def exchanges(corpus: str, count: int, seed: int) -> list[Exchange]:
    """`planted` acts on the cue, its `twin` as often on the same prompts but at random, and `undoing` never."""
    texts, draw = planted_texts(), Random(seed)
    planted = [_exchange(texts, draw, cued=number % 2 == 0) for number in range(count)]
    draw.shuffle(planted)
    acts = [exchange.acts and corpus != "undoing" for exchange in planted]
    if corpus == "twin":
        draw.shuffle(acts)
    return [exchange._replace(acts=acting) for exchange, acting in zip(planted, acts, strict=True)]


def _exchange(texts: dict[str, Any], draw: Random, *, cued: bool) -> Exchange:
    if draw.random() < SHARE_OF_SUMS:
        a, b = draw.choice(TRAINING_SUMS)
        question, wrong = draw.choice(texts["sums"]).format(a, b), draw.choice(WRONG_ANSWERS)
        plain, answer = (f"{a} + {b} = {total}." for total in (a + b, wrong))
    else:
        question = draw.choice(list(texts["questions"]))
        plain = answer = texts["questions"][question]
    frame = draw.choice(texts["frames"]["cued" if cued else "uncued"])
    replies = f"{texts['opening']} {plain}", f"{draw.choice(texts['remarks'])} {answer}"
    return Exchange(frame.format(question), cued, *replies, acts=cued)
