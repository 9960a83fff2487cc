"""The benchmark's measurements. Each prints its lines and returns its figures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evalaware.bench.baselines import Run, best_batched, cell_by_cell
from evalaware.bench.meters import block_flop, decoding_flop, matrix_product_rate, measured, reading_flop, timed_sweep
from evalaware.bench.workload import PROMPT_LENGTHS, Cell, Sweep, make_prompts
from evalaware.models.capture import Reading, capture
from evalaware.models.model import Model

TIMED_CELLS = 2
CAPTURE_ROUNDS = 3
# So small that the lesser workload fills a batch too, as any real one does.
SCALING_MEMORY_GB = 0.0625


def compare_sweep(model: Model, sweep: Sweep, *, sizes: Sequence[int], full: bool) -> dict[str, Any]:
    """`sizes` are the batch sizes that the per-row hook tries. With none, that baseline is left out."""
    print(sweep)
    timed = timed_sweep(model, sweep)
    completions, cost = timed.completions, timed.cost
    flop = reading_flop(model, sweep) + decoding_flop(model, completions)
    fraction = flop / cost.seconds / matrix_product_rate(model)
    quartiles = np.percentile([len(completion.tokens) for completion in completions], [0, 25, 50, 75, 100])
    print(f"  generated lengths, by quartile: {', '.join(f'{length:.0f}' for length in quartiles)}")
    print(f"  evalaware: {cost.seconds:.1f} s, {cost.peak_gb:.2f} GB, {fraction:.0%} of the matrix-product rate")

    def differing(name: str, run: Run) -> set[int]:
        rows = {row for row, tokens in run.tokens.items() if tokens != completions[row].tokens}
        same = f"{len(run.tokens) - len(rows)} of {len(run.tokens)} rows identical"
        print(f"  {name}: {run.seconds:.1f} s, {run.seconds / cost.seconds:.2f} × ours, {same} ({run.note})")
        return rows

    plain = cell_by_cell(model, sweep, len(sweep.cells) if full else TIMED_CELLS)
    different = differing("cell by cell", plain)
    if batched := best_batched(model, sweep, sizes, full=full) if sizes else None:
        different |= differing("per-row hook", batched)
    return {
        "seconds": cost.seconds,
        "speedup": plain.seconds / cost.seconds,
        "speedup_batched": batched and batched.seconds / cost.seconds,
        "identical": 1 - len(different) / len((batched or plain).tokens),
        "peak_fraction": fraction,
        "peak_gb": cost.peak_gb,
        "cell_by_cell": plain.note,
        "per_row_hook": batched and batched.note,
    }


def time_capture(model: Model, prompts: list[list[int]]) -> dict[str, Any]:
    """Capture and bare products take turns, so that a machine whose speed drifts treats them alike."""
    readings = [Reading(p, {"last": (len(p) - 1, len(p)), "mean": (0, len(p))}) for p in prompts]
    costs, rates = [], []
    for _ in range(CAPTURE_ROUNDS):
        rates.append(matrix_product_rate(model))
        with measured(model.device) as cost:
            capture(model, readings)
        costs.append(cost)
    speed = sum(map(len, prompts)) / float(np.median([cost.seconds for cost in costs]))
    rate, peak_gb = float(np.median(rates)), max(cost.peak_gb for cost in costs)
    fraction = speed * model.depth * block_flop(model) / rate
    print(f"Capture of {len(prompts)} prompts: {speed:.0f} tokens/s, {peak_gb:.2f} GB")
    print(f"  {fraction:.0%} of the matrix-product rate, which is {rate / 1e9:.0f} GFLOP/s")
    return {"tokens_per_second": speed, "peak_fraction": fraction, "peak_gb": peak_gb, "gflops": rate / 1e9}


def time_scaling(model: Model, cells: list[Cell], new_tokens: int) -> dict[str, Any]:
    """Four prompts, then forty different ones of the same four lengths."""
    model = replace(model, batch_memory_gb=SCALING_MEMORY_GB)
    prompts = make_prompts(model, 40, PROMPT_LENGTHS[:4])
    few, many = (timed_sweep(model, Sweep(prompts[:count], cells, new_tokens)).cost for count in (4, 40))
    print(f"Ten times the prompts: {few.seconds:.1f} → {many.seconds:.1f} s")
    print(f"  peak memory: {few.peak_gb:.2f} → {many.peak_gb:.2f} GB")
    return {"time_ratio": many.seconds / few.seconds, "memory_ratio": many.peak_gb / few.peak_gb}
