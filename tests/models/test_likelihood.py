import numpy as np
import pytest
from scipy.stats import entropy

from evalaware.models.likelihood import divergence, next_token_logprobs, surprisal
from evalaware.models.requests import Request
from evalaware.models.steering import Intervention
from plain_model import plain_pass, random_prompts, random_vector


def interventions(model):
    vector = random_vector(model)
    return [Intervention({layer: vector}) for layer in (model.depth, 0, 3)] + [Intervention({1: vector}, "project")]


def probabilities(model, tokens, intervention=None):
    return plain_pass(model, tokens, intervention)[1].double().softmax(-1).numpy()


@pytest.mark.parametrize("shared", [0, 17])
def test_next_token_logprobs_equal_plain_passes(model, shared):
    prompts = random_prompts(4, 15, shared=shared)
    requests = [Request(prompt, steer) for steer in [None, *interventions(model)] for prompt in prompts]
    expected = [np.log(probabilities(model, r.prompt, r.intervention)[-1, [9, 3]]) for r in requests]
    np.testing.assert_allclose(next_token_logprobs(model, requests, [9, 3]), expected, atol=1e-3)


@pytest.mark.parametrize("steered", [False, True])
def test_surprisal_sums_the_tokens_after_the_first(model, steered):
    sequences, steer = random_prompts(5, 19, 1, 5), interventions(model)[2] if steered else None
    expected = [
        -np.log(probabilities(model, tokens, steer)[np.arange(len(tokens) - 1), tokens[1:]]).sum()
        for tokens in sequences
    ]
    np.testing.assert_allclose(surprisal(model, sequences, steer), expected, rtol=1e-4)


def test_divergence_is_the_mean_over_tokens_of_scipys_kl(model):
    sequences = random_prompts(4, 15)

    def stacked(intervention):
        return np.concatenate([probabilities(model, tokens, intervention) for tokens in sequences])

    expected = [entropy(stacked(None), stacked(steer), axis=1).mean() for steer in interventions(model)]
    np.testing.assert_allclose(divergence(model, sequences, interventions(model)), expected, rtol=1e-3)
