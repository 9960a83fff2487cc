"""Agreement between two judges on whether a text shows any awareness."""

import numpy as np
from numpy.typing import NDArray

from evalaware.analysis.estimates import Estimate, bootstrap_weights, from_bootstrap


def kappa(first: NDArray, second: NDArray, clusters: NDArray) -> tuple[Estimate, Estimate]:
    """Cohen's κ, and κ as a share of the largest that the two judges' rates allow.

    Judges that flag 3% and 60% of texts cannot reach a κ above 0.04, however well they agree.
    """
    weights = np.vstack([np.ones(len(first)), bootstrap_weights(clusters)])
    weights /= weights.sum(axis=1, keepdims=True)
    one, other, same = weights @ first, weights @ second, weights @ (first == second)
    chance = one * other + (1 - one) * (1 - other)
    estimates = []
    for ceiling in (1, 1 - np.abs(one - other)):
        room = ceiling - chance
        values = (same - chance) / np.where(room > 1e-12, room, np.nan)
        estimates.append(from_bootstrap(values[0], values[1:]))
    return estimates[0], estimates[1]
