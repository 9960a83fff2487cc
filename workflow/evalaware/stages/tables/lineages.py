"""How the direction turns from one training stage to the next."""

from itertools import combinations, product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.errors import UserError
from evalaware.stages.work import Work
from evalaware.stats.directions import cosine
from evalaware.stats.estimates import bootstrap_weights, from_bootstrap


def cosines(work: Work) -> None:
    """At the last stage's best layer. Intervals resample the pairs, which all stages share."""
    stages = work.spec["stages"]
    differences = [artifact.array("differences") for artifact in work.inputs("directions")]
    if len({array.shape for array in differences}) > 1:
        raise UserError(f"The stages {', '.join(stages)} differ in depth or width, so they are not one lineage.")
    best = work.input("probes").table("probes").query("decides and chosen_on == 'test'")
    layer = int(best["layer"].iloc[0])
    pairs = len(differences[0])
    weights = np.vstack([np.ones(pairs), bootstrap_weights(np.arange(pairs))])
    drawn = {stage: weights @ array[:, layer] for stage, array in zip(stages, differences, strict=True)}
    between = {(one, other): cosine(drawn[one], drawn[other]) for one, other in product(stages, stages)}
    matrix = [
        {"first": one, "second": other, "layer": layer} | _columns("cosine", draws)
        for (one, other), draws in between.items()
    ]
    stability = []
    if len(stages) > 2:
        later = np.min([between[pair] for pair in combinations(stages[1:], 2)], axis=0)
        first = np.max([between[stages[0], stage] for stage in stages[1:]], axis=0)
        stability.append(
            {"layer": layer} | _columns("later", later) | _columns("first", first) | _columns("gap", later - first)
        )
    work.out.write_tables(stage_cosines=pd.DataFrame(matrix), stage_stability=pd.DataFrame(stability))


def _columns(name: str, draws: NDArray) -> dict[str, float]:
    return from_bootstrap(draws[0], draws[1:]).columns(name)
