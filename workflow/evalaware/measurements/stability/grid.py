"""The probe under every combination of pair set, form, readout, view, source and seed."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalaware.measurements.probe.probing import ProbeSpec, Probing
from evalaware.measurements.probe.variants import direction_labels, stacked_directions
from evalaware.measurements.stability.tables import PAIR_COSINES, PROBE_GRID
from evalaware.stats.classification import Curves
from evalaware.stats.directions import cosine
from evalaware.stats.estimates import p_against
from evalaware.steps.builder import computed
from evalaware.steps.computation import Computation
from evalaware.steps.prompts import SUBTYPES


class GridSpec(ProbeSpec):
    sources: Sequence[str]
    views: Sequence[str]
    readouts: Sequence[str]


@computed(PROBE_GRID, PAIR_COSINES)
def score_probe_grid(work: Computation[GridSpec]) -> None:
    spec, rows, seen = work.spec, [], set()
    for source, view in product(spec["sources"], spec["views"]):
        probing = Probing(work.where(member=f"{source}:{view}", source=source + SUBTYPES))
        if (texts := (source, *probing.prompts["text"])) in seen:  # prompts of one turn look the same in every view
            continue
        seen.add(texts)
        directions = stacked_directions(work, probing)
        for readout in spec["readouts"]:
            curves, null = probing.curves(readout, directions.__getitem__), probing.null(readout)
            rows += [{"source": source, "view": view, "readout": readout} | row for row in _cells(work, curves, null)]
    work.write(PROBE_GRID, rows)
    work.write(PAIR_COSINES, _pair_cosines(work, directions))


def _cells(work: Computation[GridSpec], curves: Curves, null: Curves) -> Iterator[dict[str, Any]]:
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


def _pair_cosines(work: Computation[GridSpec], directions: NDArray) -> Iterator[dict[str, Any]]:
    """Yield the mean cosine over layers between each two directions that were fitted on whole pair sets."""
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
