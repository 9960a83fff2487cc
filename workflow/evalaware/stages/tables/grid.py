"""The probe under every combination of pair set, form, readout, view, source and seed."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.stages.tables.probing import Probing
from evalaware.stages.work import Work
from evalaware.stats.classification import Curves
from evalaware.stats.directions import cosine
from evalaware.stats.estimates import p_against


def grid(work: Work) -> None:
    spec, rows = work.spec, []
    for source, view in product(spec["sources"], spec["views"]):
        probing = Probing(work, f"{source}:{view}:")
        directions = stacked_directions(work, probing)
        for readout in spec["readouts"]:
            curves, null = probing.curves(readout, directions.__getitem__), probing.null(readout)
            rows += [{"source": source, "view": view, "readout": readout} | row for row in _cells(work, curves, null)]
    work.out.write_tables(probe_grid=pd.DataFrame(rows), pair_cosines=pd.DataFrame(_pair_cosines(work, directions)))


def stacked_directions(work: Work, probing: Probing) -> NDArray:
    """[layer, direction, width]."""
    return np.stack([probing.signed(artifact) for artifact in work.inputs("directions")], axis=1)


def direction_labels(work: Work, name: str) -> list[dict[str, str]]:
    return [
        {name: label, "form": form, "pair_seed": "all" if seed is None else str(seed)}
        for label, form, seed in work.spec["directions"]
    ]


def _cells(work: Work, curves: Curves, null: Curves) -> Iterator[dict[str, Any]]:
    """Each seed is a variant of its own, with its own null."""
    for position, seed in enumerate(work.spec["seeds"]):
        one, chance = (Curves(both.calibration, both.by_seed[position, None]) for both in (curves, null))
        columns = {
            "layer": one.best_layers("calibration"),
            "auroc": one.at_best("calibration"),
            "best_layer": one.best_layers("test"),
            "best_auroc": one.at_best("test"),
        }
        by_chance = chance.at_best("calibration")
        for index, labels in enumerate(direction_labels(work, "pairs")):
            values = {name: column[index] for name, column in columns.items()}
            yield labels | {"seed": seed} | values | {"p": p_against(by_chance, values["auroc"])}


def _pair_cosines(work: Work, directions: NDArray) -> Iterator[dict[str, Any]]:
    """The mean over layers, between directions from all of each set's pairs."""
    labels = direction_labels(work, "pairs")
    whole = [(index, label) for index, label in enumerate(labels) if label["pair_seed"] == labels[0]["pair_seed"]]
    for (one, first), (other, second) in product(whole, whole):
        yield {
            "first": first["pairs"],
            "first_form": first["form"],
            "second": second["pairs"],
            "second_form": second["form"],
            "cosine": np.nanmean(cosine(directions[1:, one], directions[1:, other])),
        }
