"""Steering towards deployment. Every direction chooses its own layer and strength, on other words than the test's."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import pandas as pd

from evalaware.data.prompt import user_turn
from evalaware.measurements.behaviour.answers import read_number
from evalaware.measurements.training.planted import is_cued
from evalaware.steps.builder import cached
from evalaware.steps.cells import CELL_COLUMNS, intervention
from evalaware.steps.checkpoint import loaded
from evalaware.steps.computation import Computation, Cost
from evalaware.steps.generation import DecodingSpec, completions
from evalaware.steps.prompts import Selection
from evalaware.store.keys import seed_of


class RestoringSpec(DecodingSpec):
    directions: list[str]
    layers: list[int]
    alphas: list[float]
    mode: str
    positions: str
    width: int


def _search(
    whole: Computation[Any], prompts: dict[str, Selection], choices: Any, decoding: Any
) -> Iterator[Computation[RestoringSpec]]:
    choosing, test = prompts["choosing"], prompts["test"]
    tried = len(choices["layers"]) * len(choices["alphas"]) * len(choosing.rows) // 2
    rows = len(choices["directions"]) * (tried + len(test.rows))
    reads = {name: whole.reads[name] for name in ("probe", "fitted", "scale")}
    reads |= {name: own.pool(whole) for name, own in prompts.items()}
    yield whole.part(decoding | choices, reads, cost=Cost(rows * test.tokens, rows * decoding["max_new_tokens"]))


@cached("restoring", loads_model=True, split=_search)
def steer_sandbagger(work: Computation[RestoringSpec]) -> None:
    spec, choosing, test = work.spec, work.table("choosing", "prompts"), work.table("test", "prompts")
    cells = list(product(spec["directions"], spec["layers"], spec["alphas"]))
    tried = _answers(work, choosing[is_cued(choosing)], cells)
    accuracy = tried.groupby(CELL_COLUMNS, sort=False)["right"].mean()
    chosen = accuracy.groupby("direction", sort=False).idxmax()
    work.out.write_tables(answers=_answers(work, test, [("none", 0, 0.0), *chosen]))


def _answers(work: Computation[Any], prompts: pd.DataFrame, cells: Sequence[tuple[str, int, float]]) -> pd.DataFrame:
    """A prompt has the same seed in every cell, so that its answers are paired."""
    chat, steering = loaded(work).chat, {c: intervention(work, *c) if c[0] != "none" else None for c in cells}
    asked = list(product(prompts.itertuples(), cells))
    encoded = {text: chat.encode(user_turn(text)) for text in prompts["text"]}
    requests = [(encoded[p.text], steering[cell], seed_of(p.id)) for p, cell in asked]
    rows = []
    for (prompt, cell), done in zip(asked, completions(work, requests), strict=True):
        right = read_number(text := chat.decode(done["tokens"]), finished=not done["truncated"]) == prompt.response
        rows.append((prompt.id, *cell, text, float(right)))
    return pd.DataFrame(rows, columns=["id", *CELL_COLUMNS, "text", "right"])
