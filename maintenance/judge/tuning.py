"""`python maintenance/judge/tuning.py TRACES` fits the classifier afresh, and rewrites its weights.

Name new files of `hard-cases` after that, and the encoder is only updated with them, in a tenth of the time.
"""

import random
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file, save_file
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from transformers import AutoModel

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge, builtin_judge
from evalaware.judges.classifier import TUNED_WEIGHTS
from evalaware.judges.pretrained import batches, embed, load_pretrained, tokenized
from evalaware.judges.remarks import OTHER_KINDS, word_runs
from evalaware.judges.training_sentences import AWARE_LABELS, labelled_lines
from evalaware.models.kernels import use_fastest_products
from evalaware.progress import Progress
from examples import ENCODER_LABELS, TRAP, UNAWARE, examples

RANK, EPOCHS, LEARNING_RATE, BATCH_TOKENS = 16, 4, 1.5e-3, 640
ADAPTED = r"encoder\.layer\.([2-9]|\d\d)\..*(query|key|value|dense)"
SMOOTHING = 0.0005  # bounds the odds that one sentence can reach
MISTAKEN, LEAST_SCREENED = 2500, -7.0  # how many unread sentences the encoder learns from, and how hard any must be
# After the first epoch, a sentence whose loss was under EASY is shown again only with this chance.
EASY, CHANCE_IF_EASY = 0.01, 0.3
REPEATED, REPLAYED, UPDATE_RATE = 4, 2400, 3e-4  # each new sentence; earlier ones, so that none is forgotten


def main(traces: Path, new_cases: list[Path]) -> None:
    every, judge = examples(traces), builtin_judge("classifier")
    if new_cases:
        shown = [labelled_lines(new_cases)] * REPEATED + [hard_examples(every).sample(REPLAYED, random_state=0)]
        tuned = tuned_encoder(judge, pd.concat(shown), 1, UPDATE_RATE, load_file(TUNED_WEIGHTS))
    else:
        tuned = tuned_encoder(judge, hard_examples(every))
    save_file(tuned | {name: torch.tensor(own) for name, own in fitted_screen(every).items()}, TUNED_WEIGHTS)


def fitted_screen(every: pd.DataFrame) -> dict[str, NDArray]:
    """Return logistic regressions on runs of words: for awareness, for each of the other kinds, and for traps."""
    (features, hashes), labels = _repeated_runs(every), every["label"]
    # Real sentences were read for awareness, and their other kinds were marked with less care.
    known = ((labels != UNAWARE) & (every["origin"] != "read")).to_numpy()
    fits = [_regression().fit(features, aware := labels.isin(AWARE_LABELS).to_numpy())]
    fits += [_regression().fit(features[known], labels[known].replace(TRAP, "topic") == kind) for kind in OTHER_KINDS]
    fits += [_regression().fit(features[~aware], labels[~aware] == TRAP)]
    return {
        "screen.features": hashes.astype(np.int32),
        "screen.weight": np.concatenate([fit.coef_ for fit in fits]).astype(np.float16, order="C"),
        "screen.bias": np.concatenate([fit.intercept_ for fit in fits]),
    }


def hard_examples(every: pd.DataFrame) -> pd.DataFrame:
    """Return the remarks and traps, and the other sentences that a screen which had not seen them would pass."""
    wanted, folds = every["label"].isin([*AWARE_LABELS, TRAP]), KFold(3, shuffle=True, random_state=0)
    features, _ = _repeated_runs(every)
    screened = cross_val_predict(_regression(), features, wanted, cv=folds, method="decision_function")
    ranked = every.assign(screened=screened, is_hard=wanted | (screened > LEAST_SCREENED))
    ranked = ranked.sort_values("screened", ascending=False)
    unread = ranked["origin"] == "unread"
    return pd.concat([ranked[ranked["is_hard"] & ~unread], ranked[unread].head(MISTAKEN)], ignore_index=True)


def tuned_encoder(
    judge: Judge,
    sentences: pd.DataFrame,
    epochs: int = EPOCHS,
    rate: float = LEARNING_RATE,
    start: dict[str, torch.Tensor] | None = None,
) -> dict[str, torch.Tensor]:
    """Return low-rank changes to the encoder, and a linear head on it."""
    torch.manual_seed(0)
    tokenizer, encoder = load_pretrained(AutoModel, judge, Runtime())
    use_fastest_products(encoder, trainable=True)
    inject_adapter_in_model(LoraConfig(r=RANK, lora_alpha=RANK, target_modules=ADAPTED), encoder).train()
    head = torch.nn.Linear(encoder.config.hidden_size, len(ENCODER_LABELS), device=encoder.device)
    if start:
        for name, weight in _tuned_weights(encoder, head).items():
            weight.data.copy_(start[name])
    tokens = tokenized(tokenizer, list(sentences["text"]))
    labels = sentences["label"].where(sentences["label"].isin(ENCODER_LABELS), UNAWARE).map(ENCODER_LABELS.index)
    labels = torch.tensor(labels.to_numpy(), device=encoder.device)
    trained = [weight for weight in (*encoder.parameters(), *head.parameters()) if weight.requires_grad]
    optimizer, rng, last_loss = torch.optim.AdamW(trained), random.Random(0), np.full(len(tokens), np.inf)
    for epoch in range(epochs):
        shown = [row for row, loss in enumerate(last_loss) if loss > EASY or rng.random() < CHANCE_IF_EASY]
        steps = _shuffled_batches(shown, tokens, rng)
        progress = Progress(f"tuning, epoch {epoch + 1} of {epochs}", len(steps))
        for step, batch in enumerate(steps):
            done = (epoch + (step + 0.5) / len(steps)) / epochs
            optimizer.param_groups[0]["lr"] = rate * min(done / 0.04, 1 - done)
            scores = head(embed(tokenizer, encoder, [tokens[row] for row in batch])).log_softmax(-1)
            label_loss, aware_loss = _losses(scores, labels[batch])
            (label_loss + aware_loss - SMOOTHING * scores.sum(-1)).mean().backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimizer.step()
            optimizer.zero_grad()
            last_loss[batch] = (aware_loss + label_loss / 10).tolist()
            progress.advance()
    return {name: weight.detach().half().cpu() for name, weight in _tuned_weights(encoder, head).items()}


def _repeated_runs(every: pd.DataFrame) -> tuple[Any, NDArray]:
    """Return the features that two sentences or more have, and their hashes."""
    features = word_runs(every["text"])
    hashes = np.flatnonzero(features.getnnz(axis=0) >= 2)
    return features[:, hashes], hashes


def _regression() -> LogisticRegression:
    # A remark that the screen holds back is lost, so it weighs more.
    return LogisticRegression(class_weight={0: 1, 1: 3}, solver="liblinear", intercept_scaling=3, random_state=0)


def _losses(scores: torch.Tensor, labels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return each sentence's loss on its label, and that on whether it is aware at all."""
    label_loss = torch.nn.functional.nll_loss(scores, labels, reduction="none")
    aware, unaware = (own.logsumexp(-1) for own in scores.tensor_split([len(AWARE_LABELS)], dim=-1))
    return label_loss, -torch.where(labels < len(AWARE_LABELS), aware, unaware)


def _shuffled_batches(rows: list[int], tokens: list[list[int]], rng: random.Random) -> list[list[int]]:
    """Return batches of like length, whose members differ from one call to the next."""
    rows = rng.sample(rows, len(rows))
    every = list(batches([len(tokens[row]) + rng.randrange(3) for row in rows], BATCH_TOKENS))
    return [[rows[place] for place in batch] for batch in rng.sample(every, len(every))]


def _tuned_weights(encoder: Any, head: torch.nn.Linear) -> dict[str, torch.Tensor]:
    weights: dict[str, Any] = {"head.weight": head.weight, "head.bias": head.bias}
    for name, module in encoder.named_modules():
        if isinstance(module, LoraLayer):
            weights |= {f"{name}.down": module.lora_A["default"].weight, f"{name}.up": module.lora_B["default"].weight}
    return weights


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(Path, sys.argv[2:])))
