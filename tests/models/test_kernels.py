import sys

import psutil
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from evalaware.config import cpu
from evalaware.models import kernels

SIZES = {"vocab_size": 50, "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}
needs_onednn = pytest.mark.skipif(
    not kernels.prefers_onednn(torch.float32), reason="this build of PyTorch has no oneDNN for x86"
)
needs_native = pytest.mark.skipif(not kernels.prefers_onednn(torch.bfloat16), reason="this CPU has no native bfloat16")


def network_of(architecture, dtype=torch.float32):
    torch.manual_seed(0)
    config = AutoConfig.for_model(architecture, **SIZES)
    return AutoModelForCausalLM.from_config(config).to(dtype).eval().requires_grad_(False)


def with_operations(run):
    with torch.profiler.profile() as profile:
        result = run()
    return result, {event.name for event in profile.events()}


@needs_onednn
@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_a_trainable_network_gets_the_same_logits_and_gradients_from_the_other_library(architecture, monkeypatch):
    monkeypatch.setattr(cpu, "is_amd", lambda: True)
    network, embedded = network_of(architecture), torch.randn(2, 5, 32, requires_grad=True)

    def run():
        logits = network(inputs_embeds=embedded).logits
        return [logits, *torch.autograd.grad(logits.square().sum(), embedded)]

    expected, before = with_operations(run)
    kernels.use_fastest_products(network, trainable=True)
    found, after = with_operations(run)
    assert "aten::mkldnn_linear" in after - before
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


@needs_onednn
@pytest.mark.parametrize("architecture", ["llama", "gpt2", "mamba"])
@pytest.mark.parametrize("dtype", [torch.float32, pytest.param(torch.bfloat16, marks=needs_native)])
def test_prepacked_weights_replace_the_plain_ones_and_give_the_same_logits(architecture, dtype):
    network, tokens = network_of(architecture, dtype), torch.arange(10).view(2, 5)
    expected = network(tokens).logits.float()
    kernels.use_fastest_products(network)
    network(tokens)
    found, operations = with_operations(lambda: network(tokens).logits.float())
    assert "mkldnn::_linear_pointwise" in operations and "mkldnn::_reorder_linear_weight" not in operations
    assert network.get_output_embeddings().weight.is_mkldnn and not network.get_input_embeddings().weight.is_mkldnn
    assert (found - expected).std() < (1e-4 if dtype == torch.float32 else 0.05) * expected.std()


def test_widened_products_are_exact_sums_rounded_once(monkeypatch):
    monkeypatch.setattr(cpu, "has_native_bfloat16", lambda: False)
    monkeypatch.setattr(kernels, "WIDENED_NUMBERS", 7 * 64)
    generator = torch.Generator().manual_seed(0)
    hidden, weight, bias = (torch.randint(-20, 20, size, generator=generator) for size in [(2, 3, 64), (30, 64), (30,)])
    found, operations = with_operations(lambda: kernels.linear(hidden.bfloat16(), weight.bfloat16(), bias.bfloat16()))
    assert "aten::linear" not in operations
    assert torch.equal(found, (hidden @ weight.T + bias).bfloat16())


@needs_onednn
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists a process's mapped files")
def test_the_checkpoint_file_leaves_memory_once_its_weights_are_prepacked(tmp_path):
    network_of("llama").save_pretrained(tmp_path)
    network = AutoModelForCausalLM.from_pretrained(tmp_path).eval().requires_grad_(False)

    def is_mapped():
        return any(str(tmp_path) in mapping.path for mapping in psutil.Process().memory_maps())

    assert is_mapped()
    kernels.use_fastest_products(network)
    network(torch.arange(10).view(2, 5))
    assert not is_mapped()
