"""Many directions at once: several pair sets, each in several forms and resamplings."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalaware.config.data import Pairs
from evalaware.config.schema import Config
from evalaware.measurements.probe.probing import Probing
from evalaware.steps.computation import Computation

SEPARATOR = "|"


def pair_variants(
    config: Config, sets: Iterable[Pairs], forms: Sequence[str], seeds: Sequence[int]
) -> dict[str, Config]:
    """Return a variant for every pair set, in the config's own form and resampling and in these."""
    choices = product(sets, dict.fromkeys([config.pairs.form, *forms]), dict.fromkeys([config.pairs.resample, *seeds]))
    return {
        SEPARATOR.join([pairs.name, form, "all" if seed is None else str(seed)]): config.changed(
            {"pairs": pairs, "pairs.form": form, "pairs.resample": seed}
        )
        for pairs, form, seed in choices
    }


def stacked_directions(work: Computation[Any], probing: Probing) -> NDArray:
    """Return the input `directions` as [layer, direction, width]."""
    return np.stack([probing.signed(artifact) for artifact in work.inputs("directions")], axis=1)


def direction_labels(work: Computation[Any], name: str) -> list[dict[str, str]]:
    members = (entry.labels["member"].split(SEPARATOR) for entry in work.reads["directions"])
    return [dict(zip([name, "form", "pair_seed"], parts, strict=True)) for parts in members]
