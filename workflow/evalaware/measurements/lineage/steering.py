"""Steering from one training stage to the next, on the cells that all stages share and paired by prompt."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypedDict

import pandas as pd

from evalaware.config.schema import Config
from evalaware.measurements.lineage.tables import STAGE_STEERING
from evalaware.measurements.steering.changes import judged_changes
from evalaware.stats.estimates import largest, mean_change
from evalaware.steps.builder import computed
from evalaware.steps.computation import Computation


class SharedSpec(TypedDict):
    stages: list[str]
    cells: list[tuple[int, float]]
    choosing: list[int]


def shared_cells(config: Config, stages: Sequence[str]) -> list[tuple[int, float]]:
    """A stage that was pushed harder would win by that alone, so only the layers and negative α of all count."""
    sweeps = [config.sweep(config.model(stage)) for stage in stages]
    return sorted(set.intersection(*({(n, a) for n in layers for a in alphas if a < 0} for layers, alphas in sweeps)))


@computed(STAGE_STEERING)
def compare_steering(work: Computation[SharedSpec]) -> None:
    by_stage, cells = {}, list(map(tuple, work.spec["cells"]))
    for stage in work.spec["stages"]:
        changes = judged_changes(work.where(model=stage)).query("direction == 'probe'")
        by_stage[stage] = changes.pivot(index="row", columns=["layer", "alpha"], values="change")[cells]
    work.write(STAGE_STEERING, compared(by_stage, work.spec["choosing"]))


def compared(by_stage: Mapping[str, pd.DataFrame], choosing: Sequence[int]) -> Iterator[dict[str, Any]]:
    """Yield a row for each stage, from its changes by prompt and cell. Each stage selects its own cell."""
    held_out: list[pd.Series] = []
    for stage, changes in by_stage.items():
        chooses, by_layer = changes.index.isin(choosing), changes.mean().groupby(level=0).max()
        held_out.append(own := changes[~chooses][changes[chooses].mean().fillna(0).idxmax()])
        row = {"stage": stage, "cells": changes.shape[1], "responsive_layers": (by_layer >= by_layer.max() / 2).sum()}
        row |= largest(map(mean_change, changes.to_numpy().T)).columns("peak") | mean_change(own).columns("held_out")
        if held_out[1:]:
            row |= mean_change(own - held_out[-2]).columns("over_previous")
            row |= mean_change(own - held_out[0]).columns("over_first")
        yield row
