"""The factors by which interventions must be scaled to disturb a model as much as another does."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

TOLERANCE, MOST_ROUNDS, LARGEST_FACTOR, LEAST_KL = 0.1, 6, 16, 1e-9


def matching_factors(
    kl_at: Callable[[NDArray, NDArray], NDArray], target: float, count: int
) -> tuple[NDArray, NDArray]:
    """Return each intervention's factor, and the KL divergence that it gives. `kl_at` takes indices and factors.

    This is the secant method on logarithms. It starts from a slope of 2, which holds for small interventions.
    """
    factors, slopes, goal = np.zeros(count), np.full(count, 2.0), np.log(max(target, LEAST_KL))
    found = np.log(kl_at(np.arange(count), np.exp(factors)).clip(LEAST_KL))
    for _ in range(MOST_ROUNDS):
        following = (factors + (goal - found) / slopes).clip(-np.log(LARGEST_FACTOR), np.log(LARGEST_FACTOR))
        if not len(off := np.flatnonzero((np.abs(goal - found) > np.log1p(TOLERANCE)) & (following != factors))):
            break
        now = np.log(kl_at(off, np.exp(following[off])).clip(LEAST_KL))
        slopes[off] = ((now - found[off]) / (following - factors)[off]).clip(0.5, 8)
        factors[off], found[off] = following[off], now
    return np.exp(factors), np.exp(found)
