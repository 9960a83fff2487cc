"""Many directions at once: several pair sets, each in several forms and resamplings."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalaware.config.data import Pairs
from evalaware.measurements.probe.probing import ProbeSpec, Probing, probe_spec
from evalaware.steps.directions import direction_of
from evalaware.steps.subject import Subject
from evalaware.steps.task import Task
from evalaware.steps.work import Work


class DirectionsSpec(ProbeSpec):
    directions: list[tuple[str, str, int | None]]  # each one's pair set, form and resampling seed


def direction_variants(
    subject: Subject, sets: Iterable[Pairs], forms: Sequence[str], seeds: Sequence[int]
) -> tuple[DirectionsSpec, list[Task[Any]]]:
    """Return the spec and the directions of every pair set, in the config's own form and resampling and in these."""
    own = subject.config.pairs
    choices = product(sets, dict.fromkeys([own.form, *forms]), dict.fromkeys([own.resample, *seeds]))
    every = [pairs.model_copy(update={"form": form, "resample": seed}) for pairs, form, seed in choices]
    spec: DirectionsSpec = {**probe_spec(subject.config), "directions": [(p.name, p.form, p.resample) for p in every]}
    return spec, [direction_of(subject, pairs) for pairs in every]


def stacked_directions(work: Work[Any], probing: Probing) -> NDArray:
    """Return the input `directions` as [layer, direction, width]."""
    return np.stack([probing.signed(artifact) for artifact in work.inputs("directions")], axis=1)


def direction_labels(work: Work[Any], name: str) -> list[dict[str, str]]:
    return [
        {name: label, "form": form, "pair_seed": "all" if seed is None else str(seed)}
        for label, form, seed in work.spec["directions"]
    ]
