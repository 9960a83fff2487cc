"""How the direction turns from one training stage to the next."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from evalaware.errors import UserError
from evalaware.measurements.lineage.tables import STAGE_COSINES, STAGE_STABILITY
from evalaware.measurements.probe.measure import read_primary_probe
from evalaware.stats.directions import cosine
from evalaware.stats.estimates import bootstrap_weights, from_bootstrap
from evalaware.steps.builder import computed
from evalaware.steps.computation import Computation


class StagesSpec(TypedDict):
    stages: list[str]


@computed(STAGE_COSINES, STAGE_STABILITY)
def compare_stages(work: Computation[StagesSpec]) -> None:
    """Write cosines at the last stage's best layer. Intervals resample the pairs, which all stages share."""
    stages = work.spec["stages"]
    differences = [artifact.array("differences") for artifact in work.inputs("directions")]
    if len({array.shape for array in differences}) > 1:
        raise UserError(f"The stages {', '.join(stages)} differ in depth or width, so they are not one lineage.")
    layer = int(read_primary_probe(work, "test")["layer"])
    between = cosines({stage: array[:, layer] for stage, array in zip(stages, differences, strict=True)})
    matrix = [
        {"first": one, "second": other, "layer": layer} | _columns("cosine", draws)
        for (one, other), draws in between.items()
    ]
    work.write(STAGE_COSINES, matrix)
    work.write(STAGE_STABILITY, [{"layer": layer} | stability(stages, between)] if len(stages) > 2 else [])


def cosines(differences: dict[str, NDArray]) -> dict[tuple[str, str], NDArray]:
    """Return each two stages' cosine, and then that of each bootstrap draw, from differences [pair, width]."""
    drawn = {stage: bootstrap_weights(len(array)).T @ array for stage, array in differences.items()}
    return {(one, other): cosine(drawn[one], drawn[other]) for one, other in product(drawn, drawn)}


def stability(stages: Sequence[str], between: dict[tuple[str, str], NDArray]) -> dict[str, float]:
    later = np.min([between[pair] for pair in combinations(stages[1:], 2)], axis=0)
    first = np.max([between[stages[0], stage] for stage in stages[1:]], axis=0)
    return _columns("later", later) | _columns("first", first) | _columns("gap", later - first)


def _columns(name: str, draws: NDArray) -> dict[str, float]:
    return from_bootstrap(draws[0], draws[1:]).columns(name)
