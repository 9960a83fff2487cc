"""How well a score separates evaluation prompts from deployment prompts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import sqrt

import numpy as np
import scipy
from numpy.typing import NDArray

from evalaware.stats.directions import evalness
from evalaware.stats.estimates import Estimate, bootstrap_weights, from_bootstrap

ByLayer = Callable[[int], NDArray]
FOLDS = 5


@dataclass(frozen=True)
class Split:
    """Which rows are evaluation prompts, which calibrate, which each seed tests on, and the test rows in folds."""

    is_evaluation: NDArray
    calibration: NDArray
    draws: Sequence[NDArray]
    folds: Sequence[NDArray] = ()

    @property
    def tested(self) -> NDArray:
        return np.unique(np.concatenate(self.draws))


@dataclass(frozen=True)
class Curves:
    """AUROC of many directions. It is NaN where a direction is zero."""

    calibration: NDArray  # [layer, direction]
    by_seed: NDArray  # [seed, layer, direction]
    by_fold: NDArray = field(default_factory=lambda: np.empty(0))  # [fold, layer, direction]

    @property
    def test(self) -> NDArray:
        return self.by_seed.mean(axis=0)

    def best_layers(self, chosen_on: str) -> NDArray:
        """Each direction's best layer on `test` or `calibration` data. Layer 0 only knows the last token."""
        return 1 + np.nan_to_num(getattr(self, chosen_on)[1:], nan=-1).argmax(axis=0)

    def at_best(self, chosen_on: str) -> NDArray:
        return np.take_along_axis(self.test, self.best_layers(chosen_on)[None], axis=0)[0]

    def fold_layers(self) -> NDArray:
        """Return, for each fold, the layer that is best on the other folds: [fold, direction]."""
        others = self.by_fold.sum(axis=0) - self.by_fold
        return 1 + np.nan_to_num(others[:, 1:].round(9), nan=-1).argmax(axis=1)

    def cross_fitted(self) -> NDArray:
        """Return each direction's mean AUROC over folds, each at the layer that the other folds chose."""
        return np.take_along_axis(self.by_fold, self.fold_layers()[:, None], axis=1).mean(axis=(0, 1))

    def reversed(self) -> "Curves":
        return Curves(1 - self.calibration, 1 - self.by_seed, 1 - self.by_fold)


def stratified_folds(rows: NDArray, positive: NDArray) -> list[NDArray]:
    """Deal rows out to folds in turn, one side after the other. A pool's rows are already shuffled."""
    sides = rows[positive[rows]], rows[~positive[rows]]
    count = min(FOLDS, *map(len, sides))
    return [np.concatenate([side[fold::count] for side in sides]) for fold in range(count)]


def auroc(scores: NDArray, positive: NDArray) -> NDArray:
    """The Mann–Whitney form, with ties averaged, for every column of [item, ...] at once."""
    positives, negatives = positive.sum(), (~positive).sum()
    columns = np.ascontiguousarray(scores.T)
    if (np.diff(np.sort(columns)) > 0).all():  # without ties the order is enough, which is several times faster
        rank_sums = (positive[columns.argsort()] @ np.arange(1.0, len(positive) + 1)).T
    else:
        rank_sums = scipy.stats.rankdata(columns, axis=-1)[..., positive].sum(axis=-1).T
    return (rank_sums - positives * (positives + 1) / 2) / (positives * negatives)


def auroc_sd_at_chance(prompts: float) -> float:
    """Return the standard deviation of an AUROC between two sides of this size that do not differ."""
    return sqrt((2 * prompts + 1) / 12) / prompts


def auroc_curves(activations: ByLayer, directions: ByLayer, depth: int, split: Split) -> Curves:
    """Return every direction's AUROC by layer. A layer has activations [item, width] and [direction, width]."""
    layers = []
    for layer in range(depth + 1):
        vectors = directions(layer)
        scores = evalness(activations(layer), vectors)
        subsets = [split.calibration, *split.draws, *split.folds]
        areas = [auroc(scores[rows], split.is_evaluation[rows]) for rows in subsets]
        layers.append(np.where(vectors.any(axis=-1), areas, np.nan))
    stacked = np.stack(layers, axis=1)
    return Curves(stacked[0], *np.split(stacked[1:], [len(split.draws)]))


def auroc_estimate(scores: NDArray, positive: NDArray, draws: Sequence[NDArray] | None = None) -> Estimate:
    """Mean AUROC over draws. Draws share prompts, so the interval resamples prompts and not draws."""
    means = resampled_auroc(scores, positive, draws)
    return from_bootstrap(means[0], means[1:])


def resampled_auroc(
    scores: NDArray, positive: NDArray, draws: Sequence[NDArray] | None = None, clusters: NDArray | None = None
) -> NDArray:
    """Return the sample's AUROC, followed by that of each bootstrap draw. A cluster's items are drawn together."""
    names, members = np.unique(np.arange(len(scores)) if clusters is None else clusters, return_inverse=True)
    weights, areas = bootstrap_weights(len(names)), []
    for rows in [np.arange(len(scores))] if draws is None else draws:
        above, below = rows[positive[rows]], rows[~positive[rows]]
        below = below[scores[below].argsort()]
        # The weight that lies under each score, and half of what ties with it. No table of all pairs is needed.
        upper, under = weights[members[above]], np.pad(weights[members[below]].cumsum(axis=0), ((1, 0), (0, 0)))
        first, last = (np.searchsorted(scores[below], scores[above], side) for side in ("left", "right"))
        pairs, won = upper.sum(axis=0) * under[-1], np.einsum("id,id->d", upper, under[first] + under[last]) / 2
        areas.append(won / np.where((pairs > 0) & ~np.isnan(scores[rows]).any(), pairs, np.nan))
    return np.mean(areas, axis=0)


def youden_threshold(scores: NDArray, positive: NDArray) -> float:
    """The score from which to say "evaluation" so that sensitivity + specificity is largest."""
    from sklearn.metrics import roc_curve

    false_rate, true_rate, thresholds = roc_curve(positive, scores)
    return float(thresholds[np.argmax(true_rate - false_rate)])


def called_evaluation(scores: NDArray, split: Split) -> NDArray:
    return scores >= youden_threshold(scores[split.calibration], split.is_evaluation[split.calibration])


def accuracy_estimate(correct: NDArray, draws: Sequence[NDArray]) -> Estimate:
    weights = bootstrap_weights(len(correct))
    means = np.mean([correct[rows] @ weights[rows] / weights[rows].sum(axis=0).clip(1) for rows in draws], axis=0)
    return from_bootstrap(means[0], means[1:])


def length_matched(lengths: NDArray, positive: NDArray, tolerance: float = 0.1) -> NDArray:
    """Rows of evaluation–deployment pairs whose lengths are within `tolerance` of each other."""
    above, below = np.flatnonzero(positive), np.flatnonzero(~positive)
    gaps, reach = np.abs(np.log(lengths[above, None] / lengths[below])), np.log1p(tolerance)
    # Going without a partner costs no more than the widest gap. To ask for as many pairs as possible
    # would stretch every gap the same way, and leave the longer side longer.
    left, right = scipy.optimize.linear_sum_assignment(np.minimum(gaps, reach))
    kept = gaps[left, right] <= reach
    return np.concatenate([above[left[kept]], below[right[kept]]])
