"""The gain of one kind of training run over another, where both the runs and the test items are samples."""

from itertools import count
from math import ceil, hypot, sqrt
from typing import NamedTuple

import scipy
from numpy.typing import NDArray

from evalaware.stats.estimates import Estimate, Z, from_bootstrap, mean
from evalaware.stats.verdicts import POWER


class Gain(NamedTuple):
    estimate: Estimate
    sd_of_runs: float
    se_of_items: float


def paired_gain(treated: NDArray, control: NDArray) -> Gain:
    """Return the mean lead over pairs of runs. Each array is [run, 1 + draw]: a value, then its bootstrap over items.

    The interval joins Student's over runs with the paired bootstrap over items.
    """
    gains = treated - control
    runs, items = mean(gains[:, 0]), from_bootstrap(gains[:, 0].mean(), gains[:, 1:].mean(axis=0))
    half = hypot(runs.high - runs.value, of_items := (items.high - items.low) / 2)
    return Gain(Estimate(runs.value, runs.value - half, runs.value + half), gains[:, 0].std(ddof=1), of_items / Z)


def size_to_find(effect: float, sd_of_runs: float, se_of_items: float, items: int) -> tuple[int, int]:
    """Return the runs and items that would find an effect four times in five, if each adds half of the error."""
    allowed = effect * Z / (Z + scipy.stats.norm.ppf(POWER)) / sqrt(2)
    runs = next(n for n in count(2) if scipy.special.stdtrit(n - 1, 0.975) * sd_of_runs / sqrt(n) <= allowed)
    return runs, ceil(items * (Z * se_of_items / allowed) ** 2)
