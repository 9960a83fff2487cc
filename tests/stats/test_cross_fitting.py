import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom, norm
from sklearn.metrics import roc_auc_score

from evalaware.stats.classification import Split, auroc_curves, stratified_folds
from evalaware.stats.cross_fitting import CrossFit

DEPTH, POSITIVE = 24, np.arange(200) % 2 == 0
SPLIT = Split(POSITIVE, np.arange(20), [np.arange(200)], stratified_folds(np.arange(200), POSITIVE))


def fitted(scores):
    curves = auroc_curves(lambda layer: -scores[:, layer, None], lambda _: np.ones((1, 1)), DEPTH, SPLIT)
    return CrossFit(lambda layer: scores[:, layer], curves, SPLIT), curves


def noise(seed):
    return np.random.default_rng(seed).normal(size=(200, DEPTH + 1))


def test_each_fold_is_scored_at_the_layer_that_is_best_on_the_others():
    scores = noise(0)
    areas = np.array([[roc_auc_score(POSITIVE[fold], own[fold]) for own in scores.T[1:]] for fold in SPLIT.folds])
    expected = np.mean([areas[n, np.delete(areas, n, axis=0).mean(axis=0).argmax()] for n in range(5)])
    fit, curves = fitted(scores)
    assert fit.auroc().value == approx(expected) == curves.cross_fitted()[0]


@pytest.mark.parametrize("truth", [0.5, 0.75])
def test_it_finds_a_planted_auroc_without_the_bias_of_the_best_layer(truth):
    shift = np.sqrt(2) * norm.ppf(truth) * np.outer(POSITIVE, np.arange(DEPTH + 1) == 9)
    found = [fitted(noise(seed) + shift)[0].auroc() for seed in range(40)]
    assert np.mean([one.value for one in found]) == approx(truth, abs=0.02)
    assert sum(one.low <= truth <= one.high for one in found) >= binom.ppf(0.01, 40, 0.95)
