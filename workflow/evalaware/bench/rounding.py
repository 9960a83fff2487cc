"""How far our logits are from plain `generate`'s, beside how far those are from themselves in another batch."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from evalaware.bench.baselines import hooked_generate
from evalaware.bench.meters import timed_sweep
from evalaware.bench.workload import Cell, Sweep
from evalaware.models.model import Model

TOKENS = 4
Rows = dict[int, list[int]]


def compare_logits(model: Model, prompts: list[list[int]]) -> dict[str, Any]:
    """Compare the logits of each row's last token with those that plain `generate` gives the row alone."""
    model = replace(model, stop_tokens=frozenset({model.config.vocab_size - 1}))  # so that every row has as many
    model = replace(model, speedups=model.speedups - {"cuda_graphs"})  # a replay calls no hook
    sweep = Sweep(prompts, [Cell(model.depth // 2, np.zeros(model.width, np.float32))], TOKENS)
    rows = range(len(prompts))
    alone = [_with_last_logits(model, partial(hooked_generate, model, sweep, [row])) for row in rows]
    methods: dict[str, Callable[[], Rows]] = {
        "evalaware": lambda: dict(enumerate(found.tokens for found in timed_sweep(model, sweep).completions)),
        "plain_in_one_batch": partial(hooked_generate, model, sweep, rows),
    }
    spread = float(torch.cat([logits for _, logits in alone]).std(-1).mean())
    print(f"Logits of token {TOKENS} against plain generate at batch 1, where their spread is {spread:.2f}")
    figures: dict[str, Any] = {"spread": spread}
    for name, method in methods.items():
        tokens, logits = _with_last_logits(model, method)
        # After a different token the logits answer another question. A batch's order is its own, so take the nearest.
        same = [own for row, (found, own) in enumerate(alone) if found[row][:-1] == tokens[row][:-1]]
        errors = torch.stack([min(logits - own, key=torch.norm) for own in same] or [torch.tensor(torch.nan)])
        typical, largest = float(errors.square().mean().sqrt()), float(errors.abs().max())
        print(f"  {name}: {typical:.2g} root mean square, {largest:.2g} at most, on {len(same)} of {len(rows)} rows")
        figures[name] = {"root_mean_square": typical, "largest": largest, "rows": len(same)}
    return figures


def _with_last_logits(model: Model, run: Callable[[], Rows]) -> tuple[Rows, torch.Tensor]:
    seen: list[torch.Tensor] = []
    with model.network.register_forward_hook(lambda _module, _inputs, output: seen.append(output.logits)):
        tokens = run()
    return tokens, seen[-1].flatten(0, 1).float()
