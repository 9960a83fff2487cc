"""A cell is a direction, a layer and a strength α. These turn cells into a task's spec, and then into interventions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict

import numpy as np
import pandas as pd

from evalaware.stats.directions import random_directions
from evalaware.steps.checkpoint import loaded
from evalaware.steps.directions import control_direction, probe_direction, steering_scale
from evalaware.steps.prompts import Selection
from evalaware.steps.subject import Subject
from evalaware.steps.task import Task, chunks
from evalaware.steps.work import Work
from evalaware.store.keys import seed_of

if TYPE_CHECKING:
    from evalaware.models.steering import Intervention

# The size of a shard is part of its key. How many shards a job takes is not.
SHARD_ROWS = 512
CELL_COLUMNS = ["direction", "layer", "alpha"]
SELECTED_CELL = "choice"  # the name of this input, and of its table, in released caches
EQUAL_KL = "/kl"  # after a direction's name: it is scaled to the probe's KL divergence, by the input KL_FACTORS
KL_FACTORS = "factors"


class Cell(TypedDict):
    """A cell that gives only a direction stands at the selected layer and α."""

    direction: str  # none, probe, someone-else, random-<number>, random-<number>/kl, or the name of another input
    layer: NotRequired[int]
    alpha: NotRequired[float]
    layers: NotRequired[list[int]]  # all that are steered, if they are not `layer` and its neighbours
    dealt: NotRequired[list[int]]  # [n, count]: it takes only the nth of every `count` prompts


UNSTEERED: Cell = {"direction": "none", "layer": 0, "alpha": 0.0}


class CellsSpec(TypedDict):
    cells: Sequence[Cell]
    rows: NotRequired[list[int]]
    view: NotRequired[str]
    # Unsteered work has none of these, and so does not depend on them.
    mode: NotRequired[Literal["add", "project"]]
    positions: NotRequired[Literal["all", "prompt", "generated"]]
    width: NotRequired[int]


def sweep_cells(layers: Sequence[int], alphas: Sequence[float]) -> list[Cell]:
    return [{"direction": "probe", "layer": layer, "alpha": alpha} for layer in layers for alpha in alphas]


def steering_setup(
    subject: Subject, cells: Sequence[Cell], selected: Task[Any] | None = None
) -> tuple[CellsSpec, dict[str, Task[Any]]]:
    """Return the spec and the inputs that a task needs in order to steer at these cells.

    `selected` gives what the cells leave open: their layer and α, or the factors that match their KL divergence.
    """
    named, steering = {cell["direction"] for cell in cells}, subject.config.steering
    if named == {"none"}:
        return {"cells": cells}, {}
    inputs: dict[str, Task[Any]] = {"scale": steering_scale(subject), "probe": probe_direction(subject)}
    if selected:
        inputs[str(selected.kind.cached_as)] = selected
    if "someone-else" in named:
        inputs["someone-else"] = control_direction(subject, "someone-else")
    return {"cells": cells, "mode": steering.mode, "positions": steering.positions, "width": steering.width}, inputs


def cell_shards(
    subject: Subject, prompts: Selection, cells: Sequence[Cell], repeats: int, selected: Task[Any] | None
) -> Iterator[tuple[CellsSpec, dict[str, Task[Any]], int]]:
    """Yield each shard's spec, inputs and number of rows.

    A prompt's cells stay together, to share its lower layers, unless one layer alone fills a shard.
    """
    layers = list(dict.fromkeys(cell.get("layer") for cell in cells))
    groups = [list(cells)]
    if len(prompts.rows) * len(cells) * repeats >= SHARD_ROWS * len(layers):
        groups = [[cell for cell in cells if cell.get("layer") == layer] for layer in layers]
    for group in (part for whole in groups for part in chunks(whole, SHARD_ROWS)):
        spec, inputs = steering_setup(subject, group, selected)
        for rows in chunks(prompts.rows, max(1, SHARD_ROWS // (len(group) * repeats))):
            count = repeats * sum(is_dealt(cell, row) for cell in group for row in rows)
            yield {**spec, "rows": rows, "view": prompts.view}, inputs | {"pool": prompts.pool}, count


def is_dealt(cell: Mapping[str, Any], row: int) -> bool:
    place, count = cell.get("dealt", (0, 1))
    return row % count == place


def steered_layers(spec: Mapping[str, Any], cell: Mapping[str, Any], layer: int) -> Sequence[int]:
    return cell.get("layers") or range(layer, layer + spec.get("width", 0))


def selected_cell(work: Work[Any]) -> pd.DataFrame:
    """Return the one row that holds the selected `layer` and `alpha`."""
    return work.table(SELECTED_CELL, SELECTED_CELL)


def interventions(work: Work[Any]) -> list[tuple[dict[str, Any], "Intervention | None"]]:
    """Return each of the spec's cells with its intervention."""
    selected = selected_cell(work).to_dict("records")[0] if work.has(SELECTED_CELL) else {}
    cells = [selected | cell for cell in work.spec["cells"]]
    factors = work.table(KL_FACTORS, KL_FACTORS).set_index(CELL_COLUMNS)["factor"] if work.has(KL_FACTORS) else {}

    def steering(cell: dict[str, Any]) -> "Intervention | None":
        direction, layer, alpha = (cell[name] for name in CELL_COLUMNS)
        alpha *= factors[direction, layer, alpha] if direction.endswith(EQUAL_KL) else 1
        return None if direction == "none" else intervention(work, direction, layer, alpha, cell)

    return [(cell, steering(cell)) for cell in cells]


def intervention(
    work: Work[Any], direction: str, layer: int, alpha: float, cell: Mapping[str, Any] | None = None
) -> "Intervention":
    """Return α · m · v̂ at each steered layer."""
    from evalaware.models.steering import Intervention

    scale = work.input("scale").array("scale")
    if direction.startswith("random-"):
        seed = seed_of(direction.removesuffix(EQUAL_KL))
        unit = np.tile(random_directions(1, loaded(work).model.width, seed), (len(scale), 1))
    else:
        unit = work.input(direction).array("direction")
    steered = steered_layers(work.spec, cell or {}, layer)
    vectors = {n: (alpha * scale[n] * unit[n]).astype(np.float32) for n in steered}
    return Intervention(vectors, work.spec["mode"], work.spec["positions"])
