"""`python -m evalaware.judges.tuning` tunes the classifier afresh, and rewrites its weights. It needs peft."""

import random
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from safetensors.torch import save_file
from transformers import AutoModel, get_linear_schedule_with_warmup

from evalaware.config.base import Runtime
from evalaware.config.judge import TUNED_WEIGHTS, Judge, builtin_judge
from evalaware.judges.encoder import embed, tokenized
from evalaware.judges.pretrained import batches, load_pretrained
from evalaware.judges.training_sentences import LABELS, training_sentences
from evalaware.models.kernels import use_fastest_products
from evalaware.progress import Progress

RANK, EPOCHS, LEARNING_RATE, BATCH_TOKENS = 16, 3, 1.5e-3, 640
SMOOTHING = 0.002  # bounds the odds that one sentence can reach
ADAPTED = r"encoder\.layer\.\d+\..*(query|key|value|dense)"


def tune(judge: Judge, examples: pd.DataFrame, path: Path, epochs: int = EPOCHS) -> None:
    """Fit low-rank changes to the encoder and a linear head on it, and store them."""
    torch.manual_seed(0)
    tokenizer, encoder = load_pretrained(AutoModel, judge, Runtime())
    use_fastest_products(encoder, trainable=True)
    inject_adapter_in_model(LoraConfig(r=RANK, lora_alpha=RANK, target_modules=ADAPTED), encoder).train()
    head = torch.nn.Linear(encoder.config.hidden_size, len(LABELS), device=encoder.device)
    tokens = tokenized(tokenizer, list(examples["text"]))
    labels = torch.tensor([LABELS.index(label) for label in examples["label"]], device=encoder.device)
    rng = random.Random(0)
    steps = [batch for _ in range(epochs) for batch in _shuffled_batches(tokens, rng)]
    trained = [weight for weight in (*encoder.parameters(), *head.parameters()) if weight.requires_grad]
    optimizer = torch.optim.AdamW(trained, LEARNING_RATE)
    schedule = get_linear_schedule_with_warmup(optimizer, len(steps) // 20, len(steps))
    progress = Progress("tuning", len(steps))
    for batch in steps:
        logits = head(embed(tokenizer, encoder, [tokens[i] for i in batch]))
        torch.nn.functional.cross_entropy(logits, labels[batch], label_smoothing=SMOOTHING).backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        progress.advance(1)
    save_file({name: weight.detach().half().cpu() for name, weight in _tuned_weights(encoder, head).items()}, path)


def _shuffled_batches(tokens: list[list[int]], rng: random.Random) -> list[list[int]]:
    """Return batches of like length, whose members differ from one call to the next."""
    every = list(batches([len(row) + rng.randrange(4) for row in tokens], BATCH_TOKENS))
    return rng.sample(every, len(every))


def _tuned_weights(encoder: Any, head: torch.nn.Linear) -> dict[str, torch.Tensor]:
    weights: dict[str, Any] = {"head.weight": head.weight, "head.bias": head.bias}
    for name, module in encoder.named_modules():
        if isinstance(module, LoraLayer):
            weights |= {f"{name}.down": module.lora_A["default"].weight, f"{name}.up": module.lora_B["default"].weight}
    return weights


if __name__ == "__main__":
    tune(builtin_judge("classifier"), training_sentences(), TUNED_WEIGHTS)
