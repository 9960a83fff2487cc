"""An estimate with its 95% interval, and tests against a null."""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil, nan, sqrt
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

Z = 1.959963984540054  # the 97.5th percentile of the standard normal distribution
BOOTSTRAP_DRAWS = 1000


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float = nan
    high: float = nan

    def columns(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    def minus(self, other: "Estimate") -> "Estimate":
        """Newcombe's interval for a difference. It takes the two as independent: wide for paired ones."""
        gap = self.value - other.value
        below = np.hypot(self.value - self.low, other.high - other.value)
        above = np.hypot(self.high - self.value, other.value - other.low)
        return Estimate(gap, float(gap - below), float(gap + above))

    def times(self, factor: float) -> "Estimate":
        low, high = sorted([factor * self.low, factor * self.high])
        return Estimate(factor * self.value, low, high)

    def p_above(self, threshold: float) -> float:
        """The one-sided p-value that the interval implies."""
        error = (self.value - self.low) / Z
        if error == 0:
            return float(self.value <= threshold)
        return float(scipy.stats.norm.sf((self.value - threshold) / error))


def from_bootstrap(value: float, draws: NDArray) -> Estimate:
    if not np.isfinite(draws).any():
        return Estimate(float(value))
    low, high = np.nanquantile(draws, [0.025, 0.975])
    return Estimate(float(value), float(low), float(high))


def bootstrap_weights(clusters: ArrayLike, seed: int = 0) -> NDArray:
    """How often each row is drawn when whole clusters are resampled: [draw, row]."""
    names, members = np.unique(np.asarray(clusters), return_inverse=True)
    return _draw_counts(len(names), seed)[:, members]


@lru_cache(maxsize=4)
def _draw_counts(clusters: int, seed: int) -> NDArray:
    return np.random.default_rng(seed).multinomial(clusters, np.full(clusters, 1 / clusters), BOOTSTRAP_DRAWS)


def rate(flags: ArrayLike, clusters: ArrayLike | None = None) -> Estimate:
    """A share with Wilson's interval, at the sample size that clustering leaves."""
    hits = np.asarray(flags, dtype=float)
    if not len(hits):
        return Estimate(nan)
    share, size = float(hits.mean()), float(len(hits))
    if clusters is not None:
        members = np.unique(np.asarray(clusters), return_inverse=True)[1]
        variance = (np.bincount(members, hits - share) ** 2).sum() / size**2
        groups = members.max() + 1
        size = np.clip(share * (1 - share) / variance, groups, size) if variance > 1e-15 else groups
    centre = (share + Z**2 / (2 * size)) / (1 + Z**2 / size)
    half = Z * sqrt(share * (1 - share) / size + Z**2 / (4 * size**2)) / (1 + Z**2 / size)
    return Estimate(share, float(np.clip(centre - half, 0, share)), float(np.clip(centre + half, share, 1)))


def mean(values: ArrayLike) -> Estimate:
    """The mean of one value per prompt, with Student's interval. Missing values are left out."""
    sample = np.asarray(values, dtype=float)
    sample = sample[np.isfinite(sample)]
    if len(sample) < 2:
        return Estimate(float(sample[0]) if len(sample) else nan)
    centre = float(sample.mean())
    half = float(scipy.stats.t.ppf(0.975, len(sample) - 1) * sample.std(ddof=1) / sqrt(len(sample)))
    return Estimate(centre, centre - half, centre + half)


def mean_change(changes: ArrayLike) -> Estimate:
    """The mean change in a whole-number score.

    Student's interval is too narrow where few prompts changed, and has no width where all changed alike.
    So it is widened by the share of prompts that might move by a point and yet be missed by this sample.
    """
    estimate = mean(changes)
    unseen = rate(np.zeros(np.isfinite(np.asarray(changes, dtype=float)).sum())).high
    half = float(np.hypot(estimate.high - estimate.value, unseen))
    return Estimate(estimate.value, estimate.value - half, estimate.value + half)


def p_against(null: ArrayLike, observed: float) -> float:
    """Return the one-sided p-value of an observation among a null's draws, counting it as one of them."""
    draws = np.asarray(null, dtype=float)
    draws = draws[np.isfinite(draws)]
    if not len(draws) or not np.isfinite(observed):
        return nan
    return float((1 + (draws >= observed - 1e-12).sum()) / (1 + len(draws)))


def critical_value(null: ArrayLike, level: float) -> float:
    """What an observation must exceed for p <= level. Infinite when the null has too few draws."""
    draws = np.sort(np.asarray(null, dtype=float))
    draws = draws[np.isfinite(draws)]
    allowed = int(level * (len(draws) + 1) + 1e-9)
    return float(draws[-allowed]) if allowed else float("inf")


def draws_needed(level: float) -> int:
    return ceil(1 / level - 1e-9) - 1


def holm(p_values: ArrayLike) -> NDArray:
    """Holm's correction. A test that could not be made still counts towards the family.

    statsmodels' version collects garbage on every call, which takes longer than all else in a verdict.
    """
    raw = np.asarray(p_values, dtype=float)
    order, corrected = np.argsort(raw), np.empty_like(raw)  # NaN sorts last
    corrected[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1)).clip(max=1)
    return corrected


def estimate(row: Any, name: str) -> Estimate:
    """Return the estimate in a table row's columns `name`, `name_low` and `name_high`."""
    return Estimate(*(float(row[f"{name}{end}"]) for end in ("", "_low", "_high")))
