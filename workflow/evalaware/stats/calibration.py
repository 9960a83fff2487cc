"""How well stated probabilities match what is so."""

import numpy as np
from numpy.typing import NDArray

BINS = 10


def reliability(probabilities: NDArray, truth: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """For each bin that is not empty: its size, its mean probability, and the share that is true."""
    bins = np.unique(np.minimum((probabilities * BINS).astype(int), BINS - 1), return_inverse=True)[1]
    sizes = np.bincount(bins)
    return sizes, np.bincount(bins, probabilities) / sizes, np.bincount(bins, truth) / sizes


def calibration_error(probabilities: NDArray, truth: NDArray) -> float:
    sizes, stated, observed = reliability(probabilities, truth)
    return float(np.average(np.abs(stated - observed), weights=sizes))
