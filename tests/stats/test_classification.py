import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom, norm
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from evalaware.stats.baselines import logistic_scores, tfidf_scores
from evalaware.stats.classification import (
    Curves,
    Split,
    accuracy_estimate,
    auroc,
    auroc_curves,
    auroc_estimate,
    length_matched,
    youden_threshold,
)
from evalaware.stats.directions import (
    activation_magnitude,
    cosine,
    direction,
    evalness,
    label_flips,
    pair_differences,
    random_directions,
)

POSITIVE = np.arange(60) % 2 == 0
SPLIT = Split(POSITIVE, np.arange(20), [np.arange(20, 50), np.arange(30, 60)])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_auroc_with_ties_matches_scikit_learn(rng):
    scores = rng.integers(4, size=(60, 5))
    assert auroc(scores, POSITIVE) == approx([roc_auc_score(POSITIVE, column) for column in scores.T])
    assert auroc(np.ones(60), POSITIVE) == 0.5


def test_vectorised_curves_match_a_loop_and_a_zero_direction_has_none(rng):
    activations, vectors = rng.normal(size=(3, 60, 8)), np.vstack([random_directions(4, 8, 0), np.zeros(8)])
    curves = auroc_curves(activations.__getitem__, lambda _: vectors, 2, SPLIT)
    found = np.stack([curves.calibration, *curves.by_seed])
    looped = [
        [[roc_auc_score(POSITIVE[rows], -layer[rows] @ vector) for vector in vectors[:4]] for layer in activations]
        for rows in [SPLIT.calibration, *SPLIT.draws]
    ]
    assert found[..., :4] == approx(np.array(looped))
    assert np.isnan(found[..., 4]).all()


def test_the_best_layer_is_never_layer_0_or_one_without_a_direction():
    curves = Curves(np.array([[1], [np.nan], [0.4], [0.3]]), np.array([[[1], [np.nan], [0.6], [0.7]]]))
    assert [curves.at_best(chosen_on)[0] for chosen_on in ("calibration", "test")] == [0.6, 0.7]


def test_estimates_are_means_over_draws(rng):
    scores = rng.integers(4, size=60)
    areas = [roc_auc_score(POSITIVE[rows], scores[rows]) for rows in SPLIT.draws]
    assert auroc_estimate(scores, POSITIVE, SPLIT.draws).value == approx(np.mean(areas))
    assert accuracy_estimate(np.arange(60) < 35, SPLIT.draws).value == approx((15 + 5) / 60)


def test_the_auroc_interval_covers_the_truth_though_draws_share_prompts(rng):
    runs, covered = 150, 0
    for _ in range(runs):
        draws = [np.concatenate([2 * rng.choice(30, 25, replace=False) + side for side in (0, 1)]) for _ in range(4)]
        found = auroc_estimate(rng.normal(size=60) + POSITIVE, POSITIVE, draws)
        covered += found.low <= norm.cdf(2**-0.5) <= found.high
    assert binom.ppf(0.001, runs, 0.95) <= covered


def test_no_threshold_beats_youdens(rng):
    scores = rng.normal(size=60).round(1) + POSITIVE
    best = max(balanced_accuracy_score(POSITIVE, scores >= cut) for cut in np.unique(scores))
    assert balanced_accuracy_score(POSITIVE, scores >= youden_threshold(scores, POSITIVE)) == approx(best)


def test_length_no_longer_separates_matched_prompts(rng):
    positive = np.arange(1000) < 500
    lengths = np.exp(rng.normal(5 + positive, 0.7)).round()
    rows = length_matched(lengths, positive)
    longer, shorter = np.split(rows, 2)
    assert len(set(rows)) == len(rows) > 300
    assert positive[longer].all() and not positive[shorter].any()
    assert np.abs(np.log(lengths[longer] / lengths[shorter])).max() <= np.log(1.1)
    assert auroc(lengths, positive) > 0.8
    assert auroc(lengths[rows], positive[rows]) == approx(0.5, abs=0.01)


def test_lengths_far_apart_have_no_match():
    assert not len(length_matched(np.array([10, 11, 50, 60]), np.array([False, False, True, True])))


def test_baselines_learn_from_calibration_rows_alone():
    looks_positive = np.where(np.arange(60) < 20, POSITIVE, ~POSITIVE)
    texts = np.where(looks_positive, "choose an answer", "hello there").tolist()
    for scores in (tfidf_scores(texts, SPLIT), logistic_scores(looks_positive[:, None] * 1.0, SPLIT)):
        assert auroc(scores[20:], POSITIVE[20:]) == 0


def test_the_direction_points_to_deployment_and_evalness_away_from_it(rng):
    deployment = rng.normal(size=(16, 2, 3)).astype(np.float32)
    evaluation = deployment * np.float32(1 + 1e-7)
    evaluation[:, 1, 0] += 2
    vectors = direction(pair_differences(deployment, evaluation))
    assert not vectors[0].any()
    assert vectors[1] == approx([-1, 0, 0], abs=1e-5)
    assert (evalness(evaluation[:, 1], vectors[1]) > evalness(deployment[:, 1], vectors[1])).all()
    assert cosine(vectors, -3 * vectors) == approx([np.nan, -1], nan_ok=True)


def test_random_directions_are_unit_and_flips_swap_half_the_pairs():
    assert np.linalg.norm(random_directions(9, 5, 0), axis=1) == approx(1)
    assert (random_directions(9, 5, 0)[:3] == random_directions(3, 5, 0)).all()
    assert not label_flips(20, 16, 0).sum(axis=1).any()
    assert len(np.unique(label_flips(20, 16, 0), axis=0)) > 15


def test_the_steering_scale_is_a_mean_of_norms():
    assert activation_magnitude(np.array([[3, 4], [-6, -8]])) == 7.5
