"""The selected cell on held-out prompts, beside control directions of equal norm."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, TypedDict

import pandas as pd

from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.measurements.steering.changes import cell_selection, dose_response, elicited_changes, judged_changes
from evalaware.measurements.steering.sweep import judged_sweep, steering_decoding, steering_prompts, swept_cells
from evalaware.measurements.steering.tables import ELICITED_CELLS, ELICITED_CONTROLS, STEERING_CONTROLS
from evalaware.stats.estimates import draws_needed, mean, mean_change
from evalaware.steps.cells import SELECTED_CELL, UNSTEERED, Cell, selected_cell
from evalaware.steps.generation import generations
from evalaware.steps.judging import with_judgments
from evalaware.steps.likelihood import elicitations, kl_divergences, read_kl
from evalaware.steps.prompts import Selection
from evalaware.steps.subject import Inputs, Subject
from evalaware.steps.task import Task, computed
from evalaware.steps.work import Work

LEAST_RANDOM_DIRECTIONS = 19
PROBE: Cell = {"direction": "probe"}


class HeldOutSpec(TypedDict):
    held_out: list[int]


def steering_controls(subject: Subject, sign: int = -1) -> Task[HeldOutSpec]:
    """Return the comparison at the best cell whose α has this sign."""
    prompts, sweep = steering_prompts(subject), judged_sweep(subject)
    selected, held_out, cells = (
        cell_selection(subject, prompts, sweep, sign),
        _held_out(subject, prompts),
        _random(subject),
    )
    outputs = generations(subject, "steer_controls", held_out, cells, steering_decoding(subject.config), selected)
    inputs: dict[str, Any] = {name: sweep[name] + tasks for name, tasks in with_judgments(subject, outputs).items()}
    inputs |= {SELECTED_CELL: selected, "kl": kl_divergences(subject, [PROBE, *cells], selected)}
    return subject.task(measure_steering_controls, {"held_out": held_out.rows}, inputs)


def elicitation(subject: Subject, *, controlled: bool) -> Task[HeldOutSpec]:
    prompts = steering_prompts(subject)
    prompts = replace(prompts, rows=prompts.rows[: subject.config.controls.elicited_prompts])
    sweep = elicitations(subject, prompts, [UNSTEERED]) + elicitations(subject, prompts, swept_cells(subject))
    if not controlled:
        return subject.task(measure_elicitation, {"held_out": []}, {"elicited": sweep})
    selected, held_out = cell_selection(subject, prompts, {"elicited": sweep}), _held_out(subject, prompts)
    cells: list[Cell] = [{"direction": "someone-else"}, *_random(subject)]
    inputs: Inputs = {
        "elicited": sweep + elicitations(subject, held_out, cells, selected),
        SELECTED_CELL: selected,
        "kl": kl_divergences(subject, [PROBE, *cells], selected),
    }
    return subject.task(measure_elicitation, {"held_out": held_out.rows}, inputs)


def _held_out(subject: Subject, prompts: Selection) -> Selection:
    return replace(prompts, rows=prompts.rows[1::2][: subject.config.controls.steering_prompts])


def _random(subject: Subject) -> list[Cell]:
    return [{"direction": name} for name in random_names(subject.config, subject.config.models)]


def directions_needed(config: Config, models: Sequence[Model]) -> int:
    """Return how many random directions the correction over the steered ones among these models needs."""
    family = max(1, sum(bool(config.sweep(model)[0]) for model in models))
    return max(LEAST_RANDOM_DIRECTIONS, draws_needed(config.controls.level / family))


def random_names(config: Config, models: Sequence[Model]) -> list[str]:
    return [f"random-{n}" for n in range(min(directions_needed(config, models), config.controls.steering_directions))]


@computed(STEERING_CONTROLS)
def measure_steering_controls(work: Work[HeldOutSpec]) -> None:
    rows = [
        labels
        | mean_change(changes["change"]).columns("delta")
        | {"sound_delta": changes["coherent_change"].mean(), "degenerate": int(changes["degenerate"].sum())}
        for labels, changes in _at_selected_cell(work, judged_changes(work))
    ]
    work.write(STEERING_CONTROLS, rows)


@computed(ELICITED_CELLS, ELICITED_CONTROLS)
def measure_elicitation(work: Work[HeldOutSpec]) -> None:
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


def _at_selected_cell(work: Work[HeldOutSpec], changes: pd.DataFrame) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Yield the columns that describe each direction, with its held-out outputs."""
    held_out, kl = changes[changes["row"].isin(work.spec["held_out"])], read_kl(work)
    for direction, rows in held_out.merge(selected_cell(work)).groupby("direction", sort=False):
        cell = {"layer": int(kl["layer"][direction]), "alpha": kl["alpha"][direction]}
        yield {"direction": direction, **cell, "prompts": len(rows), "kl": kl["kl"][direction]}, rows
