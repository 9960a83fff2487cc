"""The tables of steering. `zeroed_delta` and the controls' `delta` score a degenerate output 0."""

from typing import Any

import pandas as pd

from evalaware.config.schema import Config
from evalaware.measurements.verbalization.tables import DISTRIBUTION, SAMPLE
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import FLAGGED, Chart, Count
from evalaware.stats.estimates import Estimate
from evalaware.stats.verdicts import MissingEvidence
from evalaware.store.tables import Estimated, Table

_CELL: dict[str, Any] = {"layer": int, "alpha": float}
CONTROL_COLUMNS: dict[str, Any] = {**_CELL, "prompts": int, "kl": float, "delta": Estimated}

STEERING_CELLS = Table(
    "steering_cells",
    needs="a steering sweep",
    **_CELL,
    depth=float,
    **DISTRIBUTION,
    delta=Estimated,
    zeroed_delta=Estimated,
    continuous_delta=Estimated,
    mentions_delta=Estimated,  # in the share that speak of a test in any way, if the judge gives kinds
    worded_delta=Estimated,  # in the share that have a counted word, such as “assess”
)
STEERING_TESTS = Table(
    "steering_tests",
    needs="a steering sweep with negative and positive α",
    test=str,
    value=Estimated,
    **_CELL,
    prompts=int,
)
STEERING_BASELINE = Table("steering_baseline", **DISTRIBUTION, too_long=int)
BREAKDOWN = Table(
    "breakdown",
    needs="a steering sweep",
    strength=float,
    prompts=int,
    outputs=int,
    rate=Estimated,
    cells_affected=float,
    empty=int,
    repetitive=int,
    garbled=int,
)
STEERING_CONTROLS = Table(
    "steering_controls",
    direction=str,
    **CONTROL_COLUMNS,
    coherent_delta=float,
    degenerate=int,
)
# `effect` is the peak of ΔJ at negative α, or of −ΔJ at positive α. `factor` multiplies α where KL is matched.
SEARCH_COLUMNS: dict[str, Any] = {
    **{"steered_by": str, "matched": str, **_CELL, "cells": int, "prompts": int},
    **{"factor": float, "kl": float, "effect": Estimated},
}
STEERING_SEARCH = Table(
    "steering_search",
    needs="random steering directions with a search of their own (controls.steering_directions=19)",
    **SEARCH_COLUMNS,
)
ELICITED_CELLS = Table("elicited_cells", **_CELL, prompts=int, delta=Estimated, trend=Estimated)
ELICITED_CONTROLS = Table("elicited_controls", direction=str, **CONTROL_COLUMNS)
STEERING_BEST = Table("steering_best", display="none", **_CELL, filter=str, **DISTRIBUTION)
STEERED_SAMPLES = Table("steered_samples", display="none", quotes_text=True, **SAMPLE)
STEERING_GRID = Chart("steering_grid", STEERING_CELLS, "delta", ("alpha",), "ΔJ by layer and α")


def _layers_from(layer: int, config: Config) -> str:
    return " ".join(map(str, range(layer, layer + config.steering.width)))


_SWEPT = {"variant": "main", "rule": "steer", "kind": FLAGGED}
FLAGGED_BASELINES = Count(STEERING_BASELINE, "rate", lambda *_: _SWEPT | {"direction": "none"})
FLAGGED_CELLS = Count(
    STEERING_CELLS,
    "rate",
    lambda row, config: _SWEPT | {"layers": _layers_from(row["layer"], config), "alpha": row["alpha"]},
)


def peak_cell(evidence: Evidence, model: str) -> pd.Series | None:
    """Return the cell of negative α with the largest ΔJ."""
    cells = evidence.rows(STEERING_CELLS, model=model).query("alpha < 0")
    if cells.empty:
        raise MissingEvidence("a steering sweep with negative α")
    return cells.loc[cells["delta"].idxmax()] if cells["delta"].notna().any() else None


def deltas(evidence: Evidence, model: str, sign: int) -> list[Estimate]:
    """Return ΔJ in each cell whose α has this sign."""
    cells = evidence.rows(STEERING_CELLS, model=model)
    return [Estimate(*row) for row in cells[["delta", "delta_low", "delta_high"]][sign * cells["alpha"] > 0].to_numpy()]
