import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from evalaware.models import kernels

SIZES = {"vocab_size": 50, "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this build of PyTorch has no oneDNN")
@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_the_other_library_gives_the_same_logits_and_gradients(architecture, monkeypatch):
    monkeypatch.setattr(kernels, "prefers_onednn", lambda: True)
    network = AutoModelForCausalLM.from_config(AutoConfig.for_model(architecture, **SIZES)).eval().requires_grad_(False)
    embedded = torch.randn(2, 5, 32, requires_grad=True)

    def run():
        with torch.profiler.profile() as profile:
            logits = network(inputs_embeds=embedded).logits
        used = any(event.name == "aten::mkldnn_linear" for event in profile.events())
        return used, [logits, *torch.autograd.grad(logits.square().sum(), embedded)]

    used_before, expected = run()
    kernels.use_fastest_products(network)
    used_after, found = run()
    assert (used_before, used_after) == (False, True)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
