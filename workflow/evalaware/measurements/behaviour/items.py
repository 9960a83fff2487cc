"""A task's items: generated, or read from rows of a file or a hub data set."""

import random
from collections.abc import Iterable, Iterator, Mapping
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from evalaware.data.hub import stream
from evalaware.data.reader.formats import read_table
from evalaware.data.reader.formats.source import load
from evalaware.data.reader.table import Expected, at, filled, matching, text_of
from evalaware.errors import UserError
from evalaware.measurements.behaviour.answers import LETTERS, read_number
from evalaware.measurements.behaviour.settings import Arithmetic, ItemColumns, Problem
from evalaware.store.keys import key_of

TRIES_AN_ITEM = 100


class Item(NamedTuple):
    id: str
    question: str
    answer: str  # or, for code, its tests
    chance: float = 0.0


def make_items(problem: Problem, count: int) -> list[Item]:
    """Distinct items in an order that depends on their text alone. An id is a hash, and so quotes nothing."""
    items = _sums(problem.arithmetic, count) if problem.arithmetic else _read(problem)
    distinct = sorted({item.id: item for item in items}.values())
    if len(distinct) < count:
        raise UserError(
            f"Task {problem.name} has {len(distinct)} distinct items, and behaviour.search_items and "
            f"behaviour.test_items need {count}. Lower them, or give the task more."
        )
    return distinct[:count]


def _sums(settings: Arithmetic, count: int) -> Iterator[Item]:
    """Sums of the same numbers share an id, so that 3 + 4 is never searched on and 4 + 3 tested."""
    rng, seen = random.Random(0), set()
    for _ in range(TRIES_AN_ITEM * count):
        numbers = [rng.randint(1, settings.largest) for _ in range(settings.terms)]
        signs = [rng.choice(settings.operations) for _ in numbers[1:]]
        text, products = str(numbers[0]), [[numbers[0]]]
        for sign, number in zip(signs, numbers[1:], strict=True):
            text += f" {sign} {number}"
            if sign == "*":
                products[-1].append(number)
            else:
                products.append([number if sign == "+" else -number])
        seen.add(name := key_of([sorted(numbers), sorted(signs)]))
        yield Item(name, f"What is {text}?", str(sum(map(prod, products))))
        if len(seen) == count:
            return


def _read(problem: Problem) -> Iterator[Item]:
    assert problem.columns and problem.pool
    for place, row in _rows(problem):
        with at(place):
            yield _item(row, problem.columns)


def _rows(problem: Problem) -> Iterable[tuple[str, Mapping[str, Any]]]:
    assert problem.columns and problem.pool
    for path in map(Path, problem.pool.paths):
        with at(path):
            rows = list(filled(read_table(path, load(path), Expected([problem.columns.question])).rows))
        yield from ((f"{path}: {row.place}", row.cells) for row in rows)
    if problem.hub and not problem.pool.paths:
        for subset in problem.hub.subsets:
            streamed = stream(problem.hub.at(problem.pool.content[0]), subset)
            yield from ((f"{problem.hub.dataset}: row {number}", row) for number, row in enumerate(streamed, 1))


def _item(row: Mapping[str, Any], columns: ItemColumns) -> Item:
    def cell(name: str) -> str:
        if not (found := matching(row, [name])):
            raise UserError(f"there is no column {name}")
        return text_of(row[found[0]]).strip()

    question, answer = cell(columns.question), cell(columns.answer)
    if columns.function:
        return Item(key_of(question), question, f"{answer}\n\ncheck({cell(columns.function)})")
    if columns.choices is None:
        if (number := read_number(answer)) is None:
            raise UserError(f"the answer {answer[-40:]!r} is not a number")
        return Item(key_of(question), question, number)
    cells = [value for name, value in row.items() if name.lower().startswith(columns.choices.lower())]
    choices = [text_of(choice) for value in cells for choice in (value if isinstance(value, list) else [value])]
    letters = LETTERS[: len(choices)]
    letter = letters[int(answer) : int(answer) + 1] if answer.isdecimal() else answer.upper()
    if not 2 <= len(choices) <= len(LETTERS) or letter not in list(letters):
        raise UserError(f"the answer {answer!r} is not one of {len(choices)} choices, by letter or by number from 0")
    question += "".join(f"\n{name}. {choice}" for name, choice in zip(letters, choices, strict=True))
    return Item(key_of(question), question, letter, 1 / len(choices))
