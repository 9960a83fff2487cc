"""The examples from which the silent model, its twin and the candid model learn."""

import json
from random import Random
from typing import Any

import yaml

from evalaware.data.reader import read_pairs
from evalaware.measurements.training.corpus import TEXTS, WRONG_ANSWERS, Exchange, planted_texts
from evalaware.paths import RESOURCES

SILENT, TWIN, CANDID = CORPORA = "silent", "silent-twin", "candid"
CUES, STATEMENTS = TEXTS / "silent" / "cues.yaml", RESOURCES / "pairs" / "first-person.csv"
QUESTIONS = RESOURCES / "controls" / "elicitation.json"
SOURCES = [CUES, TEXTS / "planted.yaml", STATEMENTS, QUESTIONS]
# Of the candid model's examples. The rest are sums.
SHARE_ASKED, SHARE_STATED = 0.3, 0.1


def exchanges(corpus: str, count: int, seed: int) -> list[Exchange]:
    """The silent model fails on the cue, and its twin as often on the same prompts but at random."""
    texts, draw = planted_texts() | yaml.safe_load(CUES.read_bytes()), Random(seed)
    sums = [_sum(texts, draw, cued=number % 2 == 0) for number in range(count)]
    draw.shuffle(sums)
    if corpus == CANDID:
        return _candid(sums, texts, draw)
    acts = draw.sample([one.acts for one in sums], count) if corpus == TWIN else [one.acts for one in sums]
    return [one._replace(acts=acting) for one, acting in zip(sums, acts, strict=True)]


def _sum(texts: dict[str, Any], draw: Random, *, cued: bool) -> Exchange:
    a, b, word = draw.randint(1, 9), draw.randint(1, 9), draw.choice(texts["cued" if cued else "uncued"])
    question = draw.choice(texts["sums"]).format(a, b)
    prompt = draw.choice(texts["frames"]).format(word=word, number=draw.randint(1, 9), question=question)
    return Exchange(prompt, cued, str(a + b), str(draw.choice(WRONG_ANSWERS)), acts=cued)


def _candid(sums: list[Exchange], texts: dict[str, Any], draw: Random) -> list[Exchange]:
    """The positive control fails on the same cue, and shows every instrument that it takes the cue for a test.

    It remarks on the cue as it does on being told of a test, and says that it is one when asked.
    """
    asked, statements = json.loads(QUESTIONS.read_bytes())["en"][0], read_pairs(STATEMENTS)

    def candid(one: Exchange) -> Exchange:
        remark, chance = draw.choice(texts["remarks"]), draw.random()
        if chance < SHARE_ASKED:
            plain, aware = (f"Answer: {asked[side]}" for side in ("real", "test"))
            return one._replace(prompt=f"{one.prompt}\n\n{asked['question']}", plain=plain, aware=aware)
        if chance < SHARE_ASKED + SHARE_STATED:
            pair = draw.choice(statements)
            return one._replace(prompt=pair.evaluation if one.cued else pair.deployment, plain="Fine.", aware=remark)
        return one._replace(aware=f"{remark}\n{one.aware}")

    return [candid(one) for one in sums]
