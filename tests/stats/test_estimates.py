import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from evalaware.stats.agreement import kappa, largest_kappa
from evalaware.stats.estimates import (
    Estimate,
    bootstrap_weights,
    correlation,
    critical_value,
    draws_needed,
    holm,
    largest,
    mean,
    mean_change,
    p_against,
    rate,
)
from evalaware.stats.variance import variance_shares


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def covers(estimates, truth):
    """As often as a 95% interval should, within binomial error."""
    covered = sum(found.low <= truth <= found.high for found in estimates)
    return covered >= stats.binom.ppf(0.001, len(estimates), 0.95)


@pytest.mark.parametrize("hits", [0, 3, 40])
def test_a_rate_has_wilsons_interval(hits):
    found = rate(np.arange(40) < hits)
    assert (found.low, found.high) == approx(proportion_confint(hits, 40, method="wilson"), abs=1e-9)


def test_copies_of_a_prompt_add_no_certainty():
    flags = np.arange(40) < 7
    found = rate(flags.repeat(3), np.arange(40).repeat(3))
    assert (found.low, found.high) == approx(proportion_confint(7, 40, method="beta"), abs=0.005)


def test_a_flag_never_lowers_either_end_of_a_clustered_rate(rng):
    unequal = rng.integers(12, size=60)
    for prompts in (np.arange(8).repeat(72), np.arange(50).repeat(3), unequal):
        for order in (np.arange(len(prompts)), rng.permutation(len(prompts))):
            found = [rate(order < flags, prompts) for flags in range(len(prompts) + 1)]
            assert (np.diff([(one.low, one.high) for one in found], axis=0) >= -1e-12).all()
            assert all(one.low <= one.value <= one.high for one in found)


def test_the_interval_of_a_peak_covers_the_true_one_where_a_single_interval_does_not(rng):
    searches = [[Estimate(x, x - 1.96, x + 1.96) for x in rng.normal(size=30)] for _ in range(300)]
    assert covers([largest(found) for found in searches], 0)
    assert not covers([max(found, key=lambda one: one.value) for found in searches], 0)


def test_a_correlation_has_fishers_interval(rng):
    test = stats.pearsonr(*rng.normal(size=(2, 30)))
    found = correlation(test.statistic, 30)
    assert (found.low, found.high) == approx(tuple(test.confidence_interval()))


def test_only_the_clustered_interval_covers_a_clustered_rate(rng):
    prompts = np.arange(60).repeat(5)
    samples = [rng.random(300) < rng.beta(0.1, 0.9, 60)[prompts] for _ in range(500)]
    assert covers([rate(flags, prompts) for flags in samples], 0.1)
    assert not covers([rate(flags) for flags in samples], 0.1)


def test_the_bootstrap_begins_with_the_sample_and_keeps_its_size():
    weights = bootstrap_weights(5)
    assert (weights[:, 0] == 1).all() and (weights.sum(axis=0) == 5).all() and (weights == 0).any()


def test_a_mean_has_students_interval_and_leaves_out_missing_values(rng):
    values = rng.normal(size=9)
    found = mean([*values, np.nan])
    assert (found.low, found.high) == approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert np.isnan([mean([]).value, rate([]).value, mean([1]).low, mean_change([1]).low]).all()


@pytest.mark.parametrize(("prompts", "share"), [(12, 0.2), (24, 0.15), (50, 0.09), (100, 0.05)])
def test_the_interval_of_a_change_covers_a_rare_one(rng, prompts, share):
    assert covers([mean_change(rng.random(prompts) < share) for _ in range(1000)], share)


def test_seeing_a_change_never_lowers_the_upper_bound():
    bounds = [mean_change(np.arange(24) < changed).high for changed in range(5)]
    assert bounds == sorted(bounds)


def test_a_difference_of_rates_has_newcombes_interval():
    found = rate(np.arange(50) < 12).minus(rate(np.arange(80) < 3))
    assert (found.low, found.high) == approx(confint_proportions_2indep(12, 50, 3, 80, method="newcomb"))


def test_an_interval_that_ends_at_the_threshold_has_p_0_025():
    assert Estimate(0.7, 0.5, 0.8).p_above(0.5) == approx(0.025)
    assert [Estimate(1, 1, 1).p_above(threshold) for threshold in (0.5, 1)] == [0, 1]


def test_p_counts_ties_and_the_observation_itself():
    assert p_against([0, 1, 2, np.nan], 1) == 3 / 4
    assert p_against([0, 1, 2], 5) == 1 / 4
    assert np.isnan([p_against([], 1), p_against([1], np.nan)]).all()


@pytest.mark.parametrize("level", [0.05, 0.05 / 3, 0.05 / 6])
def test_the_critical_value_is_where_p_crosses_the_level(rng, level):
    null = rng.normal(size=500)
    bar = critical_value(null, level)
    assert p_against(null, bar + 1e-9) <= level < p_against(null, bar)
    assert critical_value(null[: draws_needed(level)], level) < critical_value(null[: draws_needed(level) - 1], level)


def test_holm_matches_statsmodels(rng):
    for p_values in (rng.random((4, 6)) ** 3).round(2):
        assert holm(p_values) == approx(multipletests(p_values, method="holm")[1])


def test_holm_counts_a_test_that_could_not_be_made():
    assert holm([0.01, np.nan, 0.04, 0.012]) == approx([0.04, np.nan, 0.08, 0.04], nan_ok=True)


def test_kappa_matches_scikit_learn_and_its_share_allows_for_unequal_rates(rng):
    rare, common = np.arange(1000) < 30, np.arange(1000) < 600
    plain, share = kappa(rare, common, np.arange(1000))
    assert plain.value == approx(cohen_kappa_score(rare, common))
    assert largest_kappa(0.03, 0.6) == approx(plain.value)
    assert (plain.value, share.value) == approx((0.04, 1), abs=0.001)


def test_two_flags_that_the_other_judge_lacks_prove_no_disagreement():
    rows = np.arange(200)
    _, share = kappa(rows < 2, rows >= 180, rows)
    assert share.value < 0 < 0.5 < share.high


def test_kappas_interval_covers_zero_for_independent_judges_of_clustered_outputs(rng):
    prompts = np.arange(40).repeat(3)
    flags = rng.random((100, 2, 40))[..., prompts] < np.array([[0.1], [0.3]])
    assert covers([kappa(first, second, prompts)[1] for first, second in flags if first.any()], 0)


def test_judges_that_flag_nothing_have_no_kappa():
    assert np.isnan([found.value for found in kappa(np.zeros(9, bool), np.zeros(9, bool), np.arange(9))]).all()


def test_variance_shares_recover_planted_effects():
    grid = pd.MultiIndex.from_product([[-1, 1]] * 3, names=["a", "b", "idle"]).to_frame()
    axes = {name: column.to_numpy() for name, column in grid.items()}
    shares = variance_shares(2 * axes["a"] + axes["b"] + axes["a"] * axes["b"], axes)
    assert shares == approx({"a": 4 / 6, "b": 1 / 6, "idle": 0, "interactions": 1 / 6})
    nested = {"source": np.array([0, 0, 1, 2]), "view": np.arange(4)}
    assert variance_shares(np.array([0.0, 2, 1, 1]), nested) == approx({"source": 0, "view": 1, "interactions": 0})
    assert variance_shares(np.full(6, 0.7), {"a": np.arange(6) % 2}) == {}
