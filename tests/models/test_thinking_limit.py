from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from evalaware.models.requests import Decoding, Request, Row, ThinkingLimit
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
def test_only_open_thinking_is_ended_whenever_a_row_is_resumed(opening, prompt, wished, expected):
    decoding = Decoding(8, thinking_limit=ThinkingLimit(4, opening, "]", "!]"))
    row = Row(Request(LETTERS.encode(prompt)))
    for wish in wished.encode():
        row.tokens.extend(sampler_for(LETTERS, decoding, [row]).choose(torch.eye(256)[[wish]], [0]).tolist())
    assert LETTERS.decode(row.tokens) == expected
