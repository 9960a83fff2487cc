from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from evalaware.models.requests import Decoding, Request, ThinkingLimit
from evalaware.models.steering import Intervention
from evalaware.models.thinking_limit import sampler_for
from plain_model import completions, plain_greedy, random_prompts, random_vector

LETTERS = SimpleNamespace(encode=lambda text, **_: list(text.encode()), decode=lambda tokens: bytes(tokens).decode())


def test_the_model_goes_on_from_the_ending_as_from_a_prompt_that_holds_it(model):
    model, steering = replace(model, stop_tokens=frozenset()), Intervention({2: random_vector(model)})
    requests = [Request(prompt, steer) for prompt in random_prompts(3, 9, 12) for steer in (None, steering)]
    ending, expected = model.tokenizer.encode("so the", add_special_tokens=False), []
    for request in requests:
        begun = plain_greedy(model, request, 4).tokens + ending
        expected.append(begun + plain_greedy(model, replace(request, prompt=[*request.prompt, *begun]), 5).tokens)
    decoding = Decoding(9 + len(ending), thinking_limit=ThinkingLimit(4, None, "</never>", "so the"))
    for own in (model, replace(model, batch_memory_gb=100 / 2**20)):
        assert [completion.tokens for completion in completions(own, requests, decoding)] == expected


def written(sampler, wished):
    """Return what is chosen for a model that wishes to write these letters, whatever came before."""
    return bytes(sampler.choose(torch.eye(256)[[letter]], [0])[0] for letter in wished.encode()).decode()


@pytest.mark.parametrize(
    ("opening", "prompt", "wished", "expected"),
    [
        ("[", "q", "[abcdefg", "[abc!]fg"),
        ("[", "q[", "abcdefgh", "abcd!]gh"),
        (None, "q", "abcdefgh", "abcd!]gh"),
        ("[", "q", "[ab]cdef", "[ab]cdef"),
        ("[", "q", "abcdefgh", "abcdefgh"),
        ("[", "q[]", "abcdefgh", "abcdefgh"),
    ],
)
def test_only_open_thinking_is_ended_and_a_row_can_start_again(opening, prompt, wished, expected):
    decoding = Decoding(8, thinking_limit=ThinkingLimit(4, opening, "]", "!]"))
    sampler = sampler_for(LETTERS, decoding, [Request(LETTERS.encode(prompt))])
    written(sampler, wished[:5])
    sampler.restart(0)
    assert written(sampler, wished) == expected
