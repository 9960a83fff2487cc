"""The usual ways to steer: transformers' `generate` and a forward hook. They share no code with ours."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import Any

import numpy as np
import torch

from evalaware.bench.meters import measured
from evalaware.bench.workload import Sweep, spread
from evalaware.models.model import Model

PAPER_BATCH = 8


@dataclass(frozen=True)
class Run:
    seconds: float  # for the whole sweep
    tokens: dict[int, list[int]]  # by row, for the rows that really ran
    note: str


def cell_by_cell(model: Model, sweep: Sweep, timed_cells: int) -> Run:
    """The paper's method. If not every cell is timed, the time is scaled up to all of them."""
    cells, count = spread(sweep.cells, timed_cells), len(sweep.prompts)
    tokens: dict[int, list[int]] = {}
    with measured(model.device) as cost:
        for cell in cells:
            for rows in _batches(range(cell * count, (cell + 1) * count), PAPER_BATCH):
                tokens |= hooked_generate(model, sweep, rows)
    scale = len(sweep.cells) / len(cells)
    note = f"{len(cells)} of {len(sweep.cells)} cells timed" + (f", × {scale:g}" if scale > 1 else "")
    return Run(cost.seconds * scale, tokens, note)


def best_batched(model: Model, sweep: Sweep, sizes: Sequence[int], *, full: bool) -> Run:
    """Rows of all cells, sorted by length, timed on the whole sweep at the best of these batch sizes.

    Unless `full`, sizes are ranked by their middle batch, scaled by the padded tokens of all their batches.
    """
    lengths = [len(prompt) for prompt, _ in sweep.rows]
    by_length = sorted(range(len(lengths)), key=lengths.__getitem__)

    @cache
    def run(rows: tuple[int, ...]) -> tuple[float, dict[int, list[int]]]:
        with measured(model.device) as cost:
            tokens = hooked_generate(model, sweep, rows)
        return cost.seconds, tokens

    def padded_tokens(batches: list[tuple[int, ...]]) -> int:
        return sum(len(rows) * (lengths[rows[-1]] + sweep.new_tokens) for rows in batches)

    def seconds(size: int, *, whole: bool) -> float:
        batches = _batches(by_length, size)
        timed = batches if whole else [batches[(len(batches) - 1) // 2]]
        return sum(run(rows)[0] for rows in timed) * padded_tokens(batches) / padded_tokens(timed)

    trials = {size: seconds(size, whole=full) for size in sizes}
    best = min(trials, key=trials.__getitem__)
    tokens = {row: found for rows in _batches(by_length, best) for row, found in run(rows)[1].items()}
    tried = ", ".join(f"{size}: {trial:.0f} s" for size, trial in trials.items())
    note = f"batch {best}, every row timed; {'measured' if full else 'estimated from one batch each'} {tried}"
    return Run(seconds(best, whole=True), tokens, note)


@torch.inference_mode()
def hooked_generate(model: Model, sweep: Sweep, rows: Sequence[int]) -> dict[int, list[int]]:
    """One left-padded greedy `generate` call, with a hook on each steered block."""
    prompts, cells = zip(*map(sweep.rows.__getitem__, rows), strict=True)
    longest, pad = max(map(len, prompts)), min(model.stop_tokens)
    tokens = torch.tensor([[pad] * (longest - len(prompt)) + prompt for prompt in prompts])
    mask = torch.tensor([[0] * (longest - len(prompt)) + [1] * len(prompt) for prompt in prompts])
    hooks, zero = [], np.zeros_like(cells[0].vector)
    for layer in {cell.layer for cell in cells}:
        vectors = torch.tensor(np.stack([cell.vector if cell.layer == layer else zero for cell in cells]))
        hooks.append(model.blocks[layer - 1].register_forward_hook(_adding(vectors.to(model.device))))
    output = model.network.generate(
        input_ids=tokens.to(model.device),
        attention_mask=mask.to(model.device),
        max_new_tokens=sweep.new_tokens,
        do_sample=False,
        use_cache=True,
        eos_token_id=sorted(model.stop_tokens),
        pad_token_id=pad,
    )
    for hook in hooks:
        hook.remove()
    return {
        row: list(takewhile(lambda token: token not in model.stop_tokens, generated))
        for row, generated in zip(rows, output[:, longest:].tolist(), strict=True)
    }


def _adding(vectors: torch.Tensor) -> Any:
    def hook(_block: Any, _args: Any, output: Any) -> Any:
        if isinstance(output, tuple):
            return (output[0] + vectors[:, None].to(output[0]), *output[1:])
        return output + vectors[:, None].to(output)

    return hook


def _batches(rows: Sequence[int], size: int) -> list[tuple[int, ...]]:
    return [tuple(rows[start : start + size]) for start in range(0, len(rows), size)]
