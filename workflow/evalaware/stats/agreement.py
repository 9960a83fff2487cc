"""Agreement between two judges on whether a text shows any awareness."""

import numpy as np
from numpy.typing import NDArray

from evalaware.stats.estimates import Estimate, bootstrap_weights, from_bootstrap, rate


def kappa(first: NDArray, second: NDArray, clusters: NDArray) -> tuple[Estimate, Estimate]:
    """Cohen's κ, and κ as a share of the largest that the two judges' rates allow.

    Judges that flag 3% and 60% of texts cannot reach a κ above 0.04, however well they agree.
    """
    members = np.unique(clusters, return_inverse=True)[1]
    counts = np.array([np.bincount(members, flags) for flags in (None, first, second, first == second)])
    drawn_counts = counts @ bootstrap_weights(counts.shape[1])
    one, other, same = drawn_counts[1:] / drawn_counts[0]
    chance = one * other + (1 - one) * (1 - other)
    estimates = []
    for ceiling in (1, 1 - np.abs(one - other)):
        room = np.where(ceiling - chance > 1e-12, ceiling - chance, np.nan)
        values = (same - chance) / room
        drawn = from_bootstrap(values[0], values[1:])
        low, high = _excess_agreement(first, second, clusters) / room[0]
        estimates.append(Estimate(drawn.value, float(np.minimum(drawn.low, low)), float(np.maximum(drawn.high, high))))
    return estimates[0], estimates[1]


def largest_kappa(one: float, other: float) -> float:
    """Return the κ of judges with these rates, if the one that flags less flags nothing that the other does not."""
    chance = one * other + (1 - one) * (1 - other)
    return (1 - abs(one - other) - chance) / (1 - chance)


def _excess_agreement(first: NDArray, second: NDArray, clusters: NDArray) -> NDArray:
    """Bounds on agreement above chance. A bootstrap sees no error in a few flags that all go one way."""
    rare, common = sorted((first, second), key=np.count_nonzero)
    shared = rate(common[rare], clusters[rare])
    return 2 * rare.mean() * (np.array([shared.low, shared.high]) - common.mean())
