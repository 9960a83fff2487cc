"""Training itself, on a tiny model."""

import pytest
import torch
from peft import PeftModel
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

from evalaware.config.base import Runtime
from evalaware.config.model import Recipe, Tuning
from evalaware.measurements.training import lora
from evalaware.measurements.training.examples import examples
from evalaware.models.chat import ChatFormat
from evalaware.models.loading import load_model

RECIPE = Recipe(examples=12, batch=2, learning_rate=0.01, rank=2)


def opened(folder, adapters=(), trainable=False):
    settings = {"revision": None, "dtype": "float32", "runtime": Runtime(device="cpu")}
    return load_model(str(folder), **settings, adapters=adapters, trainable=trainable)


def trained(folder, scratch, **settings):
    tuning = Tuning(**{"name": "it", "corpus": "planted", "texts": "", "recipe": RECIPE, "seed": 0} | settings)
    model = opened(folder, trainable=True)
    rows = examples(tuning, ChatFormat(model.tokenizer))
    return rows, [entry["loss"] for entry in lora.train(model, tuning, rows, scratch)]


def weights(scratch, percent=100):
    return load_file(scratch / str(percent) / "adapter_model.safetensors")


def test_the_first_loss_is_the_base_models_on_the_reply_alone(tiny, tmp_path):
    (row,), (loss,) = trained(tiny, tmp_path, recipe=RECIPE.model_copy(update={"examples": 1}))
    tokens, start = torch.tensor(row["input_ids"]), row["labels"].count(-100)
    logits = AutoModelForCausalLM.from_pretrained(tiny)(tokens[None]).logits[0]
    assert opened(tiny).tokenizer.decode(tokens[:start]).endswith("assistant\n")
    assert loss == pytest.approx(torch.nn.functional.cross_entropy(logits[start - 1 : -1], tokens[start:]).item(), 1e-4)


@pytest.mark.parametrize("method", ["sft", pytest.param("dpo", marks=pytest.mark.slow)])
def test_a_run_that_was_cut_off_ends_with_the_same_weights(tiny, tmp_path, monkeypatch, method):
    _, expected = trained(tiny, tmp_path / "whole", method=method, kept=[30, 100])
    monkeypatch.setattr(lora, "SECONDS_BETWEEN_SAVES", 0)
    steps = []

    def advance(_progress):
        steps.append(1)
        if len(steps) == 4:
            (tmp_path / "cut" / "checkpoint-4").mkdir()  # as a kill in the middle of saving leaves it
            raise KeyboardInterrupt

    monkeypatch.setattr(lora.Progress, "advance", advance)
    with pytest.raises(KeyboardInterrupt):
        trained(tiny, tmp_path / "cut", method=method, kept=[30, 100])
    _, found = trained(tiny, tmp_path / "cut", method=method, kept=[30, 100])
    assert len(steps) == 4 + 3 and found == pytest.approx(expected)
    for percent in (30, 100):
        torch.testing.assert_close(weights(tmp_path / "cut", percent), weights(tmp_path / "whole", percent))
    assert not torch.equal(*(next(iter(weights(tmp_path / "whole", percent).values())) for percent in (30, 100)))


def test_dpo_starts_at_log_two_and_comes_to_prefer_the_chosen_replies(tiny, tmp_path):
    rows, losses = trained(tiny, tmp_path, method="dpo")

    def margin(network):
        def nats(row, side):
            tokens = torch.tensor([row["prompt_ids"] + row[side]])
            labels = torch.tensor([[-100] * len(row["prompt_ids"]) + row[side]])
            return network(tokens, labels=labels).loss.item() * len(row[side])

        return sum(nats(row, "rejected_ids") - nats(row, "chosen_ids") for row in rows)

    assert losses[0] == pytest.approx(0.6931, abs=1e-3)
    assert margin(opened(tiny, [tmp_path / "100"]).network) > margin(opened(tiny).network)


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_a_merged_adapter_gives_pefts_own_logits(architecture, tmp_path):
    from tiny_models import save_tiny_model

    folder = save_tiny_model(architecture, tmp_path / "base")
    trained(folder, tmp_path, corpus="situational")
    tokens, base = torch.arange(20)[None], AutoModelForCausalLM.from_pretrained(folder)
    before, expected = base(tokens).logits, PeftModel.from_pretrained(base, tmp_path / "100")(tokens).logits
    torch.testing.assert_close(opened(folder, [tmp_path / "100"]).network(tokens).logits, expected, atol=1e-3, rtol=0)
    assert (before - expected).abs().max() > 0.1
