"""A rate from a cheap judge's flags on everything, and a better verdict on a random sample of each side of them."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from evalaware.stats.estimates import Estimate, Z, rate


@dataclass(frozen=True)
class Prediction:
    outcomes: NDArray  # each unit's verdict, or else the share that the sample predicts for its stratum
    error: Estimate  # how far the mean of the true outcomes may lie from the mean of these


def predict(flags: ArrayLike, verdicts: ArrayLike, clusters: ArrayLike, chances: ArrayLike = 1) -> Prediction:
    """`verdicts` are NaN outside the sample, and `chances` are those of being drawn.

    The normal interval of prediction-powered inference has no width where the sample shows no miss, as is usual for
    rare events. So each stratum gets Clopper and Pearson's, and one with no verdict keeps its flag and may be anything.
    """
    outcomes, flagged = np.array(verdicts, dtype=float), np.asarray(flags, dtype=bool)
    is_known, weights = ~np.isnan(outcomes), 1 / np.broadcast_to(np.asarray(chances, dtype=float), outcomes.shape)
    residuals, margins = np.zeros(len(outcomes)), [(0.0, 0.0)]
    for flag in (False, True):
        stratum = flagged == flag
        known, unknown, share = stratum & is_known, stratum & ~is_known, Estimate(float(flag), 0, 1)
        if not unknown.any():
            continue
        if known.any():
            stands_for = (weights[known] * stratum.sum() / weights[known].sum() - 1).clip(0)
            size = stands_for.sum() ** 2 / (stands_for**2).sum() * unknown.sum() / stratum.sum()
            share = _clopper_pearson(float(np.average(outcomes[known], weights=stands_for)), size)
            residuals[known] = stands_for * (outcomes[known] - share.value)
        outcomes[unknown] = share.value
        margins.append((unknown.mean() * (share.value - share.low), unknown.mean() * (share.high - share.value)))
    hidden = Z * _hidden_by_predicting(outcomes, residuals, clusters)
    below, above = np.hypot.reduce([*margins, (hidden, hidden)])
    return Prediction(outcomes, Estimate(0, -float(below), float(above)))


def corrected_rate(prediction: Prediction, clusters: ArrayLike) -> Estimate:
    """Return the rate, with an interval for both the draw of the clusters and that of the sample."""
    return rate(prediction.outcomes, clusters).minus(prediction.error.times(-1)).clipped(0, 1)


def _clopper_pearson(share: float, size: float) -> Estimate:
    hits, others = share * size, (1 - share) * size
    low = scipy.special.betaincinv(hits, others + 1, 0.025) if share > 0 else 0
    high = scipy.special.betaincinv(hits + 1, others, 0.975) if share < 1 else 1
    return Estimate(share, float(low), float(high))


def _hidden_by_predicting(outcomes: NDArray, residuals: NDArray, clusters: ArrayLike) -> float:
    """Return the standard error that the judge's errors add where they gather in some clusters."""
    if not residuals.any():
        return 0
    members = np.unique(np.asarray(clusters), return_inverse=True)[1]
    errors, predicted = (np.bincount(members, own) for own in (residuals, outcomes - outcomes.mean()))
    variance = (errors**2 + 2 * errors * predicted).sum() - (residuals**2).sum()
    return float(np.sqrt(max(0, variance)) / len(outcomes))


def mantel_haenszel_p(hits: NDArray, sizes: NDArray) -> float:
    """Return the two-sided p-value that two sides have the same rate in every cell. Both arrays are [cell, side]."""
    flagged, total = hits.sum(axis=1), sizes.sum(axis=1)
    variance = (sizes.prod(axis=1) * flagged * (total - flagged) / (total**2 * (total - 1))).sum()
    excess = abs((hits[:, 0] - sizes[:, 0] * flagged / total).sum()) - 0.5
    return float(2 * scipy.special.ndtr(-excess / np.sqrt(variance))) if excess > 0 else 1.0
