"""One direction's AUROC, with each fold of the test prompts read at the layer that the other folds chose."""

from math import nan, sqrt

import numpy as np
from numpy.typing import NDArray

from evalaware.stats.classification import ByLayer, Curves, Split, auroc_estimate
from evalaware.stats.estimates import Estimate

# Each two folds bear on each other's layer, which at most doubles the variance that a bootstrap sees.
WIDENING = sqrt(2)


class CrossFit:
    def __init__(self, scores_at: ByLayer, curves: Curves, split: Split) -> None:
        self.split, layers = split, curves.fold_layers()[:, 0]
        self.layer = int(np.bincount(layers).argmax())  # that most folds chose, for use on other prompts
        # Ranks, unlike scores, can be compared between layers.
        self.ranks, tested = np.full(len(split.is_evaluation), nan), np.concatenate(split.folds)
        for fold, layer in zip(split.folds, layers, strict=True):
            scores = scores_at(layer)
            self.ranks[fold] = np.searchsorted(np.sort(scores[tested]), scores[fold])

    def auroc(self) -> Estimate:
        return auroc_estimate(self.ranks, self.split.is_evaluation, self.split.folds).widened(WIDENING).clipped(0, 1)

    def auroc_among(self, rows: NDArray) -> Estimate:
        if not len(rows):
            return Estimate(nan)
        return auroc_estimate(self.ranks[rows], self.split.is_evaluation[rows]).widened(WIDENING).clipped(0, 1)
