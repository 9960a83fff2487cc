"""Random directions with the same search over cells as the probe, at equal norm and at equal KL divergence."""

from collections.abc import Iterator
from functools import partial
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.measurements.steering.changes import judged_changes
from evalaware.measurements.steering.tables import STEERING_SEARCH
from evalaware.stats.estimates import largest, mean_change
from evalaware.stats.matching import matching_factors
from evalaware.steps.builder import cached, computed
from evalaware.steps.cells import (
    CELL_COLUMNS,
    EQUAL_KL,
    KL_FACTORS,
    Cell,
    CellsSpec,
    intervention,
    steering_setup,
)
from evalaware.steps.checkpoint import loaded
from evalaware.steps.computation import Computation, Cost
from evalaware.steps.prompts import Selection

USUAL_MATCHING_ROUNDS = 3


class MatchingSpec(CellsSpec):
    directions: list[str]


class SearchSpec(TypedDict):
    rows: list[int]
    sign: int  # of the α that are searched


def _matching(
    whole: Computation[Any], texts: Selection, cells: list[Cell], random: list[str], steering: Any
) -> Iterator[Computation[MatchingSpec]]:
    spec, reads = steering_setup(whole, cells)
    cost = Cost(USUAL_MATCHING_ROUNDS * len(cells) * len(random) * len(texts.rows) * texts.tokens)
    yield whole.part(spec | {"directions": random, "rows": texts.rows}, reads | {"pool": texts.pool(whole)}, cost=cost)


@cached(KL_FACTORS, loads_model=True, split=_matching)
def match_kl(work: Computation[MatchingSpec]) -> None:
    """Store the factor on α that gives each random direction the probe's KL divergence, in each cell."""
    from evalaware.models.likelihood import divergence

    checkpoint, names, rows = loaded(work), work.spec["directions"], []
    texts = [checkpoint.chat.encode_raw(text) for text in work.prompts()["text"]]

    def kl_at(cell: Cell, directions: list[str], chosen: NDArray, factors: NDArray) -> NDArray:
        scaled = zip(chosen, factors * cell["alpha"], strict=True)
        steered = [intervention(work, directions[n], cell["layer"], alpha) for n, alpha in scaled]
        return divergence(checkpoint.model, texts, steered)

    for cell in work.spec["cells"]:
        target = float(kl_at(cell, ["probe"], np.zeros(1, int), np.ones(1))[0])
        factors, reached = matching_factors(partial(kl_at, cell, names), target, len(names))
        rows.append({**cell, "factor": 1.0, "kl": target})
        rows += [
            {**cell, "direction": name + EQUAL_KL, "factor": factor, "kl": kl}
            for name, factor, kl in zip(names, factors, reached, strict=True)
        ]
    work.out.write_tables(**{KL_FACTORS: pd.DataFrame(rows)})


@computed(STEERING_SEARCH)
def measure_steering_search(work: Computation[SearchSpec]) -> None:
    """Write each direction's best cell, on the same prompts and cells for all. Degenerate outputs score 0."""
    changes, matched = judged_changes(work), work.table(KL_FACTORS, KL_FACTORS).set_index(CELL_COLUMNS)
    cells = matched.index.to_frame(index=False)[["layer", "alpha"]].drop_duplicates()
    searched = changes[changes["row"].isin(work.spec["rows"])].merge(cells)
    peaks = []
    for direction, rows in searched.groupby("direction", sort=False):
        deltas = {cell: mean_change(own) for cell, own in rows.groupby(["layer", "alpha"])["change"]}
        effects = {cell: delta.times(-work.spec["sign"]) for cell, delta in deltas.items()}
        layer, alpha = max(effects, key=lambda cell: np.nan_to_num(effects[cell].value, nan=-np.inf))
        how = "" if direction == "probe" else "KL divergence" if direction.endswith(EQUAL_KL) else "norm"
        row = {"steered_by": direction.removesuffix(EQUAL_KL), "matched": how, "layer": layer, "alpha": alpha}
        row |= {"cells": len(effects), "prompts": rows["row"].nunique()}
        row |= dict(matched.reindex([(direction, layer, alpha)]).iloc[0])
        peaks.append(row | largest(effects.values()).columns("effect"))
    work.write(STEERING_SEARCH, peaks)
