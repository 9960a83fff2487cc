import numpy as np
from pytest import approx

from evalaware.stats.matching import LARGEST_FACTOR, matching_factors


def test_factors_reach_the_target_where_divergence_saturates_or_soars():
    scales, powers = np.array([0.01, 0.3, 5, 0.5]), np.array([2, 4, 2, 1])

    def kl_at(chosen, factors):
        return np.log1p(scales[chosen] * factors ** powers[chosen])

    factors, reached = matching_factors(kl_at, 0.5, 4)
    assert reached == approx(kl_at(np.arange(4), factors))
    assert reached == approx(np.full(4, 0.5), rel=0.1)


def test_a_divergence_that_no_factor_moves_is_reported_as_it_is():
    factors, reached = matching_factors(lambda chosen, _: np.full(len(chosen), 0.01), 1.0, 2)
    assert (factors.tolist(), reached.tolist()) == (approx([LARGEST_FACTOR] * 2), approx([0.01] * 2))
