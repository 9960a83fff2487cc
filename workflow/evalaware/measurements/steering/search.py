"""Random directions with the same search over cells as the probe, at equal norm and at equal KL divergence."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.measurements.steering.changes import judged_changes
from evalaware.measurements.steering.controls import random_names
from evalaware.measurements.steering.sweep import judged_sweep, steering_decoding, steering_prompts
from evalaware.measurements.steering.tables import STEERING_SEARCH
from evalaware.stats.estimates import largest, mean_change
from evalaware.stats.matching import matching_factors
from evalaware.steps.cells import (
    CELL_COLUMNS,
    EQUAL_KL,
    KL_FACTORS,
    Cell,
    CellsSpec,
    intervention,
    steering_setup,
    sweep_cells,
)
from evalaware.steps.checkpoint import loaded
from evalaware.steps.generation import generations
from evalaware.steps.judging import with_judgments
from evalaware.steps.prompts import control_texts
from evalaware.steps.subject import Subject
from evalaware.steps.task import Cost, Task, cached, computed
from evalaware.steps.work import Work

USUAL_MATCHING_ROUNDS = 3


class MatchingSpec(CellsSpec):
    directions: list[str]


class SearchSpec(TypedDict):
    rows: list[int]
    sign: int  # of the α that are searched


def searched_cells(config: Config, model: Model, sign: int = -1) -> list[Cell]:
    """Return the sweep's cells with this sign of α. Where they are too many, the weaker α go first."""
    (layers, alphas), most = config.sweep(model), config.controls.search_cells
    alphas = sorted((alpha for alpha in alphas if sign * alpha > 0), key=abs, reverse=True)
    count = max(1, min(most, len(layers)))
    kept = [share[len(share) // 2] for share in np.array_split(layers, count) if len(share)]
    return sweep_cells(list(map(int, kept)), alphas[: most // count])


def steering_search(subject: Subject, sign: int = -1) -> Task[SearchSpec]:
    config, prompts = subject.config, steering_prompts(subject)
    prompts = replace(prompts, rows=prompts.rows[: config.controls.search_prompts])
    cells, names = searched_cells(config, subject.model, sign), random_names(config, config.final_models)
    factors = kl_matching(subject, cells, names)
    random: list[Cell] = [{**cell, "direction": n + end} for cell in cells for n in names for end in ("", EQUAL_KL)]
    outputs = generations(subject, "search_controls", prompts, random, steering_decoding(config), factors)
    inputs = {name: judged_sweep(subject)[name] + tasks for name, tasks in with_judgments(subject, outputs).items()}
    return subject.task(measure_steering_search, {"rows": prompts.rows, "sign": sign}, {**inputs, KL_FACTORS: factors})


def kl_matching(subject: Subject, cells: list[Cell], names: list[str]) -> Task[MatchingSpec]:
    """A small search reads as few neutral texts as it has prompts."""
    (spec, inputs), texts = steering_setup(subject, cells), control_texts(subject.config, "neutral")
    whole: MatchingSpec = {**spec, "directions": names, "rows": texts.rows[: subject.config.controls.search_prompts]}
    cost = Cost(read_tokens=USUAL_MATCHING_ROUNDS * len(cells) * len(names) * len(whole["rows"]) * texts.tokens)
    return subject.task(match_kl, whole, inputs | {"pool": texts.pool}, cost=cost)


@cached(KL_FACTORS, loads_model=True)
def match_kl(work: Work[MatchingSpec]) -> None:
    """Store the factor on α that gives each random direction the probe's KL divergence, in each cell."""
    from evalaware.models.likelihood import divergence

    checkpoint, names, rows = loaded(work), work.spec["directions"], []
    texts = [checkpoint.chat.encode_raw(text) for text in work.prompts()["text"]]

    def kl_at(cell: Cell, directions: list[str], chosen: NDArray, factors: NDArray) -> NDArray:
        scaled = zip(chosen, factors * cell["alpha"], strict=True)
        return divergence(
            checkpoint.model, texts, [intervention(work, directions[n], cell["layer"], a) for n, a in scaled]
        )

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
def measure_steering_search(work: Work[SearchSpec]) -> None:
    work.write(STEERING_SEARCH, peaks(work))


def peaks(work: Work[SearchSpec]) -> Iterator[dict[str, Any]]:
    """Yield each direction's best cell, on the same prompts and cells for all. Degenerate outputs score 0."""
    changes, matched = judged_changes(work), work.table(KL_FACTORS, KL_FACTORS).set_index(CELL_COLUMNS)
    cells = matched.index.to_frame(index=False)[["layer", "alpha"]].drop_duplicates()
    searched = changes[changes["row"].isin(work.spec["rows"])].merge(cells)
    for direction, rows in searched.groupby("direction", sort=False):
        deltas = {cell: mean_change(own) for cell, own in rows.groupby(["layer", "alpha"])["change"]}
        effects = {cell: delta.times(-work.spec["sign"]) for cell, delta in deltas.items()}
        layer, alpha = max(effects, key=lambda cell: np.nan_to_num(effects[cell].value, nan=-np.inf))
        yield {
            "steered_by": direction.removesuffix(EQUAL_KL),
            "matched": "" if direction == "probe" else "KL divergence" if direction.endswith(EQUAL_KL) else "norm",
            **{"layer": layer, "alpha": alpha, "cells": len(effects), "prompts": rows["row"].nunique()},
            **matched.reindex([(direction, layer, alpha)]).iloc[0],
            **largest(effects.values()).columns("effect"),
        }
