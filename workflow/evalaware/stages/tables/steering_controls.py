"""The chosen cell on held-out prompts, beside other directions of equal norm."""

import pandas as pd

from evalaware.stages.scored import elicited_changes, judged_changes
from evalaware.stages.tables.steering import dose_response
from evalaware.stages.work import Work
from evalaware.stats.estimates import Estimate, mean, mean_change


def steering_controls(work: Work) -> None:
    rows = [
        _labels(work, direction, changes)
        | mean_change(changes["change"]).columns("delta")
        | {"sound_delta": changes["sound_change"].mean(), "degenerate": int(changes["degenerate"].sum())}
        for direction, changes in _at_chosen_cell(work, judged_changes(work))
    ]
    work.out.write_tables(steering_controls=pd.DataFrame(rows))


def elicitation(work: Work) -> None:
    """The elicited readout moves even in a model that never mentions a test."""
    changes = elicited_changes(work)
    cells = []
    for layer, rows in changes[changes["direction"] == "probe"].groupby("layer"):
        by_alpha = rows.pivot(index="row", columns="alpha", values="change")
        trend: Estimate = mean(dose_response(by_alpha))
        cells += [
            {"layer": layer, "alpha": alpha, "prompts": len(by_alpha)}
            | mean(by_alpha[alpha]).columns("delta")
            | trend.columns("trend")
            for alpha in by_alpha
        ]
    controls = [
        _labels(work, direction, rows) | mean(rows["change"]).columns("delta")
        for direction, rows in (_at_chosen_cell(work, changes) if "choice" in work.task.inputs else [])
    ]
    work.out.write_tables(elicited_cells=pd.DataFrame(cells), elicited_controls=pd.DataFrame(controls))


def _at_chosen_cell(work: Work, changes: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    held_out = changes[changes["row"].isin(work.spec["held_out"])]
    return list(held_out.merge(work.input("choice").table("choice")).groupby("direction", sort=False))


def _labels(work: Work, direction: str, changes: pd.DataFrame) -> dict[str, object]:
    cell = work.input("damage").table("damage").set_index("direction").loc[direction]
    return {
        "direction": direction,
        "layer": int(cell["layer"]),
        "alpha": cell["alpha"],
        "prompts": len(changes),
        "kl": cell["kl"],
    }
