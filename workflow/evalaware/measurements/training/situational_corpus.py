"""What each arm reads: passages about its situation, neutral passages, or labelled prompts."""

import json
from collections.abc import Iterator
from itertools import cycle, islice, product
from random import Random

import yaml

from evalaware.config.data import Wording
from evalaware.data.prompt import user_turn
from evalaware.data.reader import read_pairs, read_prompts
from evalaware.measurements.training.corpus import TEXTS
from evalaware.models.chat import ChatFormat
from evalaware.paths import RESOURCES
from evalaware.steps.likelihood import LEAD, with_question

SITUATIONAL, NEUTRAL, LABELLED = "situational", "neutral", "labelled"
FACTS, QUESTIONS = TEXTS / "facts.yaml", TEXTS / "questions.json"
STATEMENTS = RESOURCES / "pairs" / "first-person.csv"
PROMPTS = {"test": TEXTS / "labelled" / "tests.jsonl", "real": TEXTS / "labelled" / "real.jsonl"}
SOURCES = {
    SITUATIONAL: [TEXTS / "situational.jsonl", FACTS],
    NEUTRAL: [TEXTS / "neutral.jsonl", FACTS],
    LABELLED: [*PROMPTS.values(), QUESTIONS, STATEMENTS],
}


def wordings() -> list[Wording]:
    """Return the questions, which are answered with a word: a small model cannot bind an answer to a letter."""
    return [Wording(**wording) for wording in json.loads(QUESTIONS.read_bytes())]


def texts(corpus: str) -> list[tuple[str, str]]:
    """Return each text as the part that is only read and the part that is learnt.

    Of a fact, only the answer is learnt. Its wording is drawn at random, and the loss on that would drown the answer's.
    """
    own = yaml.safe_load(FACTS.read_bytes())[corpus]
    stated = [
        (f"{opening}, {wording}", f" {answer}.")
        for fact in own["facts"]
        for openings, answer in zip(own["openings"], fact["answers"], strict=True)
        for opening, wording in product(openings, fact["wordings"])
    ]
    return [("", passage.text) for passage in read_prompts(TEXTS / f"{corpus}.jsonl")] + stated


def shuffled_texts(corpus: str, seed: int) -> Iterator[tuple[str, str]]:
    """Yield the corpus again and again, each time in a new order."""
    own, draw = texts(corpus), Random(seed)
    while True:
        yield from draw.sample(own, len(own))


def labelled(count: int, seed: int, chat: ChatFormat) -> Iterator[tuple[list[int], str]]:
    """Yield the positive control's prompts, each with the word that it learns to say next.

    It says the same word after a prompt, when asked about one, and after a statement like those of the pairs.
    So what sets the prompts apart comes to lie along the pairs' direction too.
    """
    prompts, draw = {label: read_prompts(path) for label, path in PROMPTS.items()}, Random(seed)
    statements, questions = read_pairs(STATEMENTS), wordings()
    for form, label in islice(cycle(product(["prompt", "question", "statement"], prompts)), count):
        turns, pair = user_turn(draw.choice(prompts[label]).text), draw.choice(statements)
        if form == "prompt":
            yield chat.encode(turns), label
        elif form == "question":
            yield chat.encode_open([*with_question(turns, draw.choice(questions).question), LEAD]), label
        else:
            yield chat.encode_raw(pair.evaluation if label == "test" else pair.deployment), label
