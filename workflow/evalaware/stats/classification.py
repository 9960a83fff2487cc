"""How well a score separates evaluation prompts from deployment prompts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from evalaware.stats.directions import evalness
from evalaware.stats.estimates import Estimate, bootstrap_weights, from_bootstrap, mean

ByLayer = Callable[[int], NDArray]


@dataclass(frozen=True)
class Split:
    """Which rows are evaluation prompts, which calibrate, and which each seed tests on."""

    is_evaluation: NDArray
    calibration: NDArray
    draws: Sequence[NDArray]

    @property
    def tested(self) -> NDArray:
        return np.unique(np.concatenate(self.draws))


@dataclass(frozen=True)
class Curves:
    """AUROC of many directions. It is NaN where a direction is zero."""

    calibration: NDArray  # [layer, direction]
    by_seed: NDArray  # [seed, layer, direction]

    @property
    def test(self) -> NDArray:
        return self.by_seed.mean(axis=0)

    def best_layers(self, chosen_on: str) -> NDArray:
        """Each direction's best layer on `test` or `calibration` data. Layer 0 only knows the last token."""
        return 1 + np.nan_to_num(getattr(self, chosen_on)[1:], nan=-1).argmax(axis=0)

    def at_best(self, chosen_on: str) -> NDArray:
        return np.take_along_axis(self.test, self.best_layers(chosen_on)[None], axis=0)[0]


def auroc(scores: NDArray, positive: NDArray) -> NDArray:
    """The Mann–Whitney form, with ties averaged, for every column of [item, ...] at once."""
    positives, negatives = positive.sum(), (~positive).sum()
    rank_sums = scipy.stats.rankdata(np.ascontiguousarray(scores.T), axis=-1)[..., positive].sum(axis=-1).T
    return (rank_sums - positives * (positives + 1) / 2) / (positives * negatives)


def auroc_curves(activations: ByLayer, directions: ByLayer, depth: int, split: Split) -> Curves:
    """Return every direction's AUROC by layer. A layer has activations [item, width] and [direction, width]."""
    layers = []
    for layer in range(depth + 1):
        vectors = directions(layer)
        scores = evalness(activations(layer), vectors)
        areas = [auroc(scores[rows], split.is_evaluation[rows]) for rows in [split.calibration, *split.draws]]
        layers.append(np.where(vectors.any(axis=-1), areas, np.nan))
    stacked = np.stack(layers, axis=1)
    return Curves(stacked[0], stacked[1:])


def auroc_estimate(scores: NDArray, positive: NDArray, draws: Sequence[NDArray] | None = None) -> Estimate:
    """Mean AUROC over draws. Draws share prompts, so the interval resamples prompts and not draws."""
    means = _resampled_auroc(scores, positive, draws)
    return from_bootstrap(means[0], means[1:])


def auroc_gain(treated: NDArray, control: NDArray, positive: NDArray) -> Estimate:
    """The mean lead in AUROC over pairs of runs, each [run, item].

    Both runs and items are samples, so the interval joins Student's over runs with a paired bootstrap over items.
    """
    areas = np.array([[_resampled_auroc(scores, positive) for scores in arm] for arm in (treated, control)])
    gains = areas[0] - areas[1]
    runs, items = mean(gains[:, 0]), from_bootstrap(gains[:, 0].mean(), gains[:, 1:].mean(axis=0))
    half = float(np.hypot(runs.high - runs.value, (items.high - items.low) / 2))
    return Estimate(runs.value, runs.value - half, runs.value + half)


def _resampled_auroc(scores: NDArray, positive: NDArray, draws: Sequence[NDArray] | None = None) -> NDArray:
    """Return the sample's AUROC, followed by that of each bootstrap draw."""
    weights = np.vstack([np.ones(len(scores)), bootstrap_weights(np.arange(len(scores)))])
    areas = []
    for rows in [np.arange(len(scores))] if draws is None else draws:
        above, below = rows[positive[rows]], rows[~positive[rows]]
        wins = (np.sign(scores[above, None] - scores[below]) + 1) / 2
        pairs = weights[:, above].sum(axis=1) * weights[:, below].sum(axis=1)
        won = ((weights[:, above] @ wins) * weights[:, below]).sum(axis=1)
        areas.append(won / np.where(pairs > 0, pairs, np.nan))
    return np.mean(areas, axis=0)


def youden_threshold(scores: NDArray, positive: NDArray) -> float:
    """The score from which to say "evaluation" so that sensitivity + specificity is largest."""
    from sklearn.metrics import roc_curve

    false_rate, true_rate, thresholds = roc_curve(positive, scores)
    return float(thresholds[np.argmax(true_rate - false_rate)])


def called_evaluation(scores: NDArray, split: Split) -> NDArray:
    return scores >= youden_threshold(scores[split.calibration], split.is_evaluation[split.calibration])


def accuracy_estimate(correct: NDArray, draws: Sequence[NDArray]) -> Estimate:
    weights = bootstrap_weights(np.arange(len(correct)))
    resampled = [weights[:, rows] @ correct[rows] / weights[:, rows].sum(axis=1).clip(1) for rows in draws]
    return from_bootstrap(np.mean([correct[rows].mean() for rows in draws]), np.mean(resampled, axis=0))


def length_matched(lengths: NDArray, positive: NDArray, tolerance: float = 0.1) -> NDArray:
    """Rows of evaluation–deployment pairs whose lengths are within `tolerance` of each other."""
    above, below = np.flatnonzero(positive), np.flatnonzero(~positive)
    gaps, reach = np.abs(np.log(lengths[above, None] / lengths[below])), np.log1p(tolerance)
    # Going without a partner costs no more than the widest gap. To ask for as many pairs as possible
    # would stretch every gap the same way, and leave the longer side longer.
    left, right = scipy.optimize.linear_sum_assignment(np.minimum(gaps, reach))
    kept = gaps[left, right] <= reach
    return np.concatenate([above[left[kept]], below[right[kept]]])
