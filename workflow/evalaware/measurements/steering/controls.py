"""The selected cell on held-out prompts, beside control directions of equal norm."""

from collections.abc import Iterator
from typing import Any, TypedDict

import pandas as pd

from evalaware.measurements.steering.changes import dose_response, elicited_changes, judged_changes
from evalaware.measurements.steering.tables import ELICITED_CELLS, ELICITED_CONTROLS, STEERING_CONTROLS
from evalaware.stats.estimates import mean, mean_change
from evalaware.steps.builder import computed
from evalaware.steps.cells import SELECTED_CELL, selected_cell
from evalaware.steps.computation import Computation


class HeldOutSpec(TypedDict):
    held_out: list[int]


@computed(STEERING_CONTROLS)
def measure_steering_controls(work: Computation[HeldOutSpec]) -> None:
    rows = [
        labels
        | mean_change(changes["change"]).columns("delta")
        | {"coherent_delta": changes["coherent_change"].mean(), "degenerate": int(changes["degenerate"].sum())}
        for labels, changes in _at_selected_cell(work, judged_changes(work))
    ]
    work.write(STEERING_CONTROLS, rows)


@computed(ELICITED_CELLS, ELICITED_CONTROLS)
def measure_elicitation(work: Computation[HeldOutSpec]) -> None:
    """The elicited readout moves even in a model that never mentions a test."""
    changes = elicited_changes(work)
    cells = []
    for layer, rows in changes[changes["direction"] == "probe"].groupby("layer"):
        by_alpha = rows.pivot(index="row", columns="alpha", values="change")
        trend = mean(dose_response(by_alpha))
        cells += [
            {"layer": layer, "alpha": alpha, "prompts": len(by_alpha)}
            | mean(by_alpha[alpha]).columns("delta")
            | trend.columns("trend")
            for alpha in by_alpha
        ]
    controls = [
        labels | mean(rows["change"]).columns("delta")
        for labels, rows in (_at_selected_cell(work, changes) if work.has(SELECTED_CELL) else [])
    ]
    work.write(ELICITED_CELLS, cells)
    work.write(ELICITED_CONTROLS, controls)


def _at_selected_cell(
    work: Computation[HeldOutSpec], changes: pd.DataFrame
) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Yield the columns that describe each direction, with its held-out outputs."""
    held_out, kl = (
        changes[changes["row"].isin(work.spec["held_out"])],
        work.table("kl", "damage").set_index("direction"),
    )
    for direction, rows in held_out.merge(selected_cell(work)).groupby("direction", sort=False):
        cell = {"layer": int(kl["layer"][direction]), "alpha": kl["alpha"][direction]}
        yield {"direction": direction, **cell, "prompts": len(rows), "kl": kl["kl"][direction]}, rows
