import numpy as np
import pytest
import torch
from scipy.stats import chisquare

from evalaware.models.requests import Decoding, Request, Row
from evalaware.models.sampling import Sampler

PROBABILITIES = np.array([0.05, 0.4, 0.02, 0.1, 0.25, 0.03, 0.15])
DRAWS = 4000


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({"temperature": 1.0}, PROBABILITIES),
        ({"temperature": 2.0}, np.sqrt(PROBABILITIES)),
        ({"temperature": 1.0, "top_k": 2}, [0, 0.4, 0, 0, 0.25, 0, 0]),
        ({"temperature": 1.0, "top_p": 0.7}, [0, 0.4, 0, 0, 0.25, 0, 0.15]),
    ],
)
def test_tokens_follow_the_asked_distribution(settings, weights):
    logits = torch.tensor(np.log(PROBABILITIES)).expand(DRAWS, -1)
    rows = [Row(Request([], seed=seed)) for seed in range(DRAWS)]
    tokens = Sampler(Decoding(1, **settings), rows).choose(logits, range(DRAWS))
    counts, expected = np.bincount(tokens, minlength=7), DRAWS * np.array(weights) / sum(weights)
    assert not counts[expected == 0].any()
    assert chisquare(counts[expected > 0], expected[expected > 0]).pvalue > 0.001
