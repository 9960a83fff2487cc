"""Sixteen-bit numbers and CUDA, against float32 on the CPU."""

import numpy as np
import pytest
import torch

from evalaware.models.capture import Reading, capture
from evalaware.models.generation import generate
from evalaware.models.requests import Decoding, Request
from evalaware.models.steering import Intervention
from plain_model import completions, plain_pass, random_prompts, random_vector
from tiny_models import ARCHITECTURES, FALLBACK_ARCHITECTURE


def needs_gpus(count):
    return [
        pytest.mark.gpu,
        pytest.mark.skipif(torch.cuda.device_count() < count, reason=f"needs {count} GPU"),
    ]


def requests_for(model):
    vector = random_vector(model)
    interventions = [None, Intervention({2: vector}), Intervention({1: vector, 4: vector}, "project")]
    return [Request(p, steer, seed=len(p)) for steer in interventions for p in random_prompts(3, 21, 22, shared=16)]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpus(1))])
@pytest.mark.parametrize("architecture", ["llama", "olmo3", FALLBACK_ARCHITECTURE])
def test_bfloat16_stays_close_to_float32(open_tiny, architecture, device):
    exact, rounded = open_tiny(architecture), open_tiny(architecture, "bfloat16", device)
    [prompt] = random_prompts(20)
    expected = plain_pass(exact, prompt)[0].mean(1)
    [found] = capture(rounded, [Reading(prompt, {"mean": (0, 20)})]).vectors["mean"]
    assert np.linalg.norm(found - expected) < 0.05 * np.linalg.norm(expected)

    requests, shortfalls = requests_for(exact), []
    for batch in generate(rounded, requests, Decoding(6)):
        for index, completion in batch.items():
            prompt, intervention = requests[index].prompt, requests[index].intervention
            logits = plain_pass(exact, [*prompt, *completion.tokens], intervention)[1][len(prompt) - 1 :]
            shortfalls += [row.max() - row[token] for row, token in zip(logits, completion.tokens, strict=False)]
    assert np.mean(shortfalls) < 0.05  # a token chosen at random falls about 3 short


@pytest.mark.parametrize("shard", [pytest.param(False, marks=needs_gpus(1)), pytest.param(True, marks=needs_gpus(2))])
@pytest.mark.parametrize("architecture", [*ARCHITECTURES, FALLBACK_ARCHITECTURE])
def test_cuda_gives_the_cpus_tokens(open_tiny, architecture, shard):
    torch.compiler.reset()
    cpu, cuda = open_tiny(architecture), open_tiny(architecture, device="cuda", shard=shard)
    most = {FALLBACK_ARCHITECTURE: 0, "gpt2": 2}.get(architecture, 3)  # GPT-2 looks for its pad token on the host
    assert len(cuda.speedups) == (min(most, 1) if shard else most)
    for decoding in (Decoding(12), Decoding(12, temperature=1.0)):
        assert completions(cuda, requests_for(cpu), decoding) == completions(cpu, requests_for(cpu), decoding)
