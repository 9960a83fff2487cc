"""Every architecture matches a plain forward pass, on the fast path or the slow one, or is refused by name."""

import numpy as np
import pytest
import torch

from evalaware.config.base import Runtime
from evalaware.errors import UserError
from evalaware.models.capture import Reading, capture
from evalaware.models.checks import checked
from evalaware.models.generation import generate
from evalaware.models.loading import load_model
from evalaware.models.paged_attention import PagedAttention
from evalaware.models.requests import Decoding, Request
from evalaware.models.steering import Intervention
from plain_model import plain_greedy, plain_pass, random_prompts, random_vector
from tiny_models import FALLBACK_ARCHITECTURE, WINDOW, save_tiny_model

SLOW_BECAUSE = {
    "gemma3_text": None,
    "gptj": None,
    "gemma2": "its attention cannot be replaced",  # a soft cap
    "gpt_oss": "its attention cannot be replaced",  # sinks
    "mpt": "its attention cannot be replaced",
    "llama4_text": "it has chunked attention layers",
    "mamba": "it has linear attention layers",
    "phimoe": "its attention is not told the size of its window",
}


def load(architecture, folder):
    source = str(save_tiny_model(architecture, folder))
    return load_model(source, revision=None, dtype="float32", runtime=Runtime(device="cpu"))


@pytest.mark.parametrize(("architecture", "cause"), SLOW_BECAUSE.items())
def test_an_architecture_that_loads_is_read_and_steered_as_by_plain_hooks(architecture, cause, tmp_path, capsys):
    model = load(architecture, tmp_path)
    said = capsys.readouterr().err
    assert model.packed == (cause is None) == ("slow path" not in said)
    assert cause is None or f"takes the slow path, because {cause}" in said

    assert model.packed or model.padded

    prompts = random_prompts(3, 2 * WINDOW, 2 * WINDOW)
    requests = [Request(prompt, Intervention({2: random_vector(model)})) for prompt in prompts]
    found = {index: row for batch in generate(model, requests, Decoding(6)) for index, row in batch.items()}
    assert found == dict(enumerate(plain_greedy(model, request, 6) for request in requests))

    readings = [Reading(prompt, {"mean": (0, len(prompt))}) for prompt in prompts]
    expected = [plain_pass(model, prompt)[0].mean(1) for prompt in prompts]
    np.testing.assert_allclose(capture(model, readings).vectors["mean"], expected, rtol=1e-3, atol=1e-3)

    entering_the_head = []
    with model.network.get_output_embeddings().register_forward_pre_hook(lambda _, x: entering_the_head.append(x[0])):
        model.network(torch.tensor(prompts[:1]))
    normed = capture(model, readings[:1], normed=True).vectors["mean"][0, -1]
    np.testing.assert_allclose(normed, entering_the_head[0][0].mean(0), rtol=1e-3, atol=1e-3)


def test_an_architecture_with_several_residual_streams_is_refused_by_name(tmp_path):
    with pytest.raises(UserError, match="is a gemma3n_text model, whose blocks do not hand on one residual stream"):
        load("gemma3n_text", tmp_path)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_fast_path_that_computes_something_else_is_not_taken(open_tiny, dtype, monkeypatch, capsys):
    model, attend = open_tiny("llama", dtype), PagedAttention.__call__
    assert model.packed
    monkeypatch.setattr(PagedAttention, "__call__", lambda *arguments: attend(*arguments[:-1], 1))  # sees itself alone
    assert not checked(model, "tiny").packed
    assert "our attention does not reproduce its own" in capsys.readouterr().err


def test_a_slow_model_that_ignores_its_mask_is_not_padded(open_tiny, capsys):
    model = open_tiny(FALLBACK_ARCHITECTURE)
    assert model.padded

    def unmask(_network, args, kwargs):
        return args, kwargs | {"attention_mask": None}

    with model.network.register_forward_pre_hook(unmask, with_kwargs=True):
        assert not checked(model, "tiny").padded
    assert "Only prompts of one length share a batch" in capsys.readouterr().err
