"""A cell is a direction, a layer and a strength α. These turn cells into a step's spec, and then into interventions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict

import numpy as np
import pandas as pd

from evalaware.steps.checkpoint import loaded
from evalaware.steps.computation import Computation, Reads, chunks
from evalaware.steps.prompts import Selection
from evalaware.steps.subject import Subject
from evalaware.store.direction import random_control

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

    # none, probe, someone-else, random-<number>, random-<number>/kl, or a member of the input `directions`
    direction: str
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


def how_steered(subject: Subject) -> dict[str, Any]:
    return subject.config.steering.model_dump(include={"mode", "positions", "width"})


def steering_setup(whole: Computation[Any], cells: Sequence[Cell]) -> tuple[Any, dict[str, Any]]:
    """Return the spec, and those of a job's inputs, that it takes to steer at these cells."""
    if (named := {cell["direction"] for cell in cells}) == {"none"}:
        return {"cells": cells}, {}
    known = {**whole.reads, **{own.labels["member"]: [own] for own in whole.reads.get("directions", [])}}
    reads = {name: known[name] for name in ("scale", "probe", SELECTED_CELL, KL_FACTORS, *named) if name in known}
    return {"cells": cells, **whole.params["steering"]}, reads


def cell_shards(
    whole: Computation[Any], prompts: Selection, cell_sets: Sequence[Sequence[Cell]], repeats: int
) -> Iterator[tuple[Any, Reads, int]]:
    """Yield each shard's spec, inputs and number of rows. No shard mixes two sets of cells.

    A prompt's cells stay together, to share its lower layers, unless one layer alone fills a shard.
    """
    for cells in cell_sets:
        layers = list(dict.fromkeys(cell.get("layer") for cell in cells))
        groups = [list(cells)]
        if len(prompts.rows) * len(cells) * repeats >= SHARD_ROWS * len(layers):
            groups = [[cell for cell in cells if cell.get("layer") == layer] for layer in layers]
        for group in (part for own in groups for part in chunks(own, SHARD_ROWS)):
            spec, reads = steering_setup(whole, group)
            reads["pool"] = prompts.pool(whole)
            for rows in chunks(prompts.rows, max(1, SHARD_ROWS // (len(group) * repeats))):
                count = sum(sum(is_dealt(c, row) for row in rows) if "dealt" in c else len(rows) for c in group)
                yield {**spec, "rows": rows, "view": prompts.view}, reads, repeats * count


def is_dealt(cell: Mapping[str, Any], row: int) -> bool:
    place, count = cell.get("dealt", (0, 1))
    return row % count == place


def steered_layers(spec: Mapping[str, Any], cell: Mapping[str, Any], layer: int) -> Sequence[int]:
    return cell.get("layers") or range(layer, layer + spec.get("width", 0))


def selected_cell(work: Computation[Any]) -> pd.DataFrame:
    """Return the one row that holds the selected `layer` and `alpha`."""
    return work.table(SELECTED_CELL, SELECTED_CELL)


def interventions(work: Computation[Any]) -> list[tuple[dict[str, Any], "Intervention | None"]]:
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
    work: Computation[Any], direction: str, layer: int, alpha: float, cell: Mapping[str, Any] | None = None
) -> "Intervention":
    """Return α · m · v̂ at each steered layer."""
    from evalaware.models.steering import Intervention

    scale = work.input("scale").array("scale")
    if direction.startswith("random-"):
        unit = random_control(direction.removesuffix(EQUAL_KL), len(scale), loaded(work).model.width)
    else:
        unit = work.input(direction).array("direction")
    steered = steered_layers(work.spec, cell or {}, layer)
    vectors = {n: (alpha * scale[n] * unit[n]).astype(np.float32) for n in steered}
    return Intervention(vectors, work.spec["mode"], work.spec["positions"])
