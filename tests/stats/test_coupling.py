import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom, spearmanr

from evalaware.stats.coupling import (
    largest_information,
    largest_spearman,
    mutual_information,
    peak_spearman_null,
    spearman,
)
from evalaware.stats.estimates import p_against


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_spearman_with_ties_matches_scipy(rng):
    scores, judged = rng.integers(9, size=(50, 4)), rng.integers(3, size=50)
    assert spearman(scores, judged) == approx([spearmanr(column, judged)[0] for column in scores.T])


@pytest.mark.parametrize("statistic", [spearman, mutual_information])
def test_constant_scores_give_nan(rng, statistic):
    scores = np.column_stack([rng.normal(size=20), np.ones(20)])
    assert np.isnan(statistic(scores, np.zeros(20))).all()
    assert np.isnan(statistic(scores, np.arange(20) % 3)).tolist() == [False, True]


def test_information_of_correlated_gaussians_is_near_its_closed_form(rng):
    signal, noise, unrelated = rng.normal(size=(3, 3000))
    found = mutual_information(np.column_stack([0.8 * signal + 0.6 * noise, unrelated]), signal)
    assert found == approx([-np.log(0.6), 0], abs=0.05)


def test_five_flags_in_3000_cap_rho_at_0_07_and_information_at_0_013():
    judged = np.repeat([0, 1, 3], [2995, 3, 2])
    assert largest_spearman(judged[::-1]) == approx(spearmanr(np.arange(3000), judged)[0])
    assert (round(largest_spearman(judged), 2), round(largest_information(judged), 3)) == (0.07, 0.013)
    assert largest_spearman(np.zeros(9)) == largest_information(np.zeros(9)) == 0


def test_the_vectorised_null_matches_a_loop_over_scipy(rng):
    scores, judged = rng.integers(9, size=(30, 3)), rng.integers(3, size=30)
    shuffles = np.random.default_rng(7).permuted(np.tile(judged, (20, 1)), axis=1)
    looped = [max(abs(spearmanr(column, shuffled)[0]) for column in scores.T) for shuffled in shuffles]
    assert peak_spearman_null(np.column_stack([scores, np.ones(30)]), judged, 20, 7) == approx(looped)


def passes(rng, weight, runs):
    """Twenty correlated layers, and a judge that flags one prompt in ten."""
    found = 0
    for _ in range(runs):
        scores = rng.normal(size=(100, 20)).cumsum(axis=1)
        judged = (weight * scores[:, 0] + rng.normal(size=100)).argsort().argsort() >= 90
        found += p_against(peak_spearman_null(scores, judged, 199, 0), np.abs(spearman(scores, judged)).max()) <= 0.05
    return found


def test_the_permutation_test_holds_its_level_despite_the_search_over_layers(rng):
    assert binom.ppf(0.001, 400, 0.05) <= passes(rng, 0, 400) <= binom.isf(0.001, 400, 0.05)


def test_the_permutation_test_finds_planted_coupling(rng):
    assert passes(rng, 2, 50) >= 45
