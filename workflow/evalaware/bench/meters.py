"""Time, memory and arithmetic."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import psutil
import torch

from evalaware.bench.workload import Sweep
from evalaware.models.generation import generate
from evalaware.models.kernels import linear, prepacked
from evalaware.models.memory import cache_bytes_per_token
from evalaware.models.model import Model
from evalaware.models.prefixes import shared_length
from evalaware.models.refilling import Step
from evalaware.models.requests import Completion, Decoding

SECONDS_BETWEEN_SAMPLES = 0.1
CPU_SIDE, GPU_SIDE = 2048, 8192  # of the matrices that set the matrix-product rate
COPIED_BYTES = 1 << 28


@dataclass
class Cost:
    seconds: float = 0.0
    peak_gb: float = 0.0  # allocated on a CUDA device, or else resident in this process


@contextmanager
def measured(device: torch.device) -> Iterator[Cost]:
    cost, process, finished = Cost(), psutil.Process(), threading.Event()
    resident = [process.memory_info().rss]

    def watch() -> None:
        while not finished.wait(SECONDS_BETWEEN_SAMPLES):
            resident.append(process.memory_info().rss)

    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
    threading.Thread(target=watch, daemon=True).start()
    started = _now(device)
    try:
        yield cost
    finally:
        cost.seconds = _now(device) - started
        finished.set()
    cost.peak_gb = (torch.cuda.max_memory_allocated(device) if device.type == "cuda" else max(resident)) / 2**30


@dataclass
class TimedSweep:
    completions: list[Completion]
    cost: Cost
    steps: list[Step]  # of decoding; the slow path tells of none
    decoding_seconds: float


def timed_sweep(model: Model, sweep: Sweep) -> TimedSweep:
    """A step of decoding lasts until the next, so sampling and bookkeeping are part of it.

    One after which prompts are read counts as a mean one of the others, for each of its rows.
    """
    found: dict[int, Completion] = {}
    steps: list[Step] = []
    starts: list[float] = []

    def note(step: Step) -> None:
        steps.append(step)
        starts.append(time.perf_counter())

    with measured(model.device) as cost:
        for finished in generate(
            model, sweep.requests, Decoding(sweep.new_tokens, sweep.temperature), before_step=note
        ):
            found |= finished
    seconds = np.diff(starts, append=time.perf_counter())
    rows, waiting = np.array([[step.rows for step in steps], [step.waiting for step in steps]])
    is_alone = (np.diff(waiting, append=0) == 0) & (np.diff(rows, append=0) <= 0)
    decoding_seconds = seconds[is_alone].sum() * rows.sum() / max(1, rows[is_alone].sum())
    return TimedSweep([found[row] for row in range(len(found))], cost, steps, float(decoding_seconds))


def least_decoding_seconds(model: Model, sweep: Sweep, timed: TimedSweep, rate: float) -> float:
    """Return the device's limit: each step's products or its reading of the weights, plus the keys and values."""
    flop, bandwidth = model.depth * block_flop(model) + _head_flop(model), memory_bandwidth(model)
    weight_bytes = flop / 2 * model.network.dtype.itemsize
    products = sum(max(step.rows * flop / rate, weight_bytes / bandwidth) for step in timed.steps)
    shared = shared_length(model, sweep.prompts)
    steps = [len(completion.tokens) - completion.truncated for completion in timed.completions]
    tokens_read = sum(n * (len(prompt) - shared + n / 2) for n, (prompt, _) in zip(steps, sweep.rows, strict=True))
    return products + tokens_read * cache_bytes_per_token(model) / bandwidth


def memory_bandwidth(model: Model, repeats: int = 10) -> float:
    """Return the bytes a second that a large copy reads and writes."""
    source, target = torch.ones(2, COPIED_BYTES, dtype=torch.uint8, device=model.device)
    with measured(model.device) as cost:
        for _ in range(repeats):
            target.copy_(source)
    return repeats * 2 * COPIED_BYTES / cost.seconds


def matrix_product_rate(model: Model, repeats: int = 10) -> float:
    """FLOP/s of large square products in the model's dtype, over several in a row."""
    side = CPU_SIDE if model.device.type == "cpu" else GPU_SIDE
    square = torch.randn(side, side, dtype=model.network.dtype, device=model.device)
    weight = prepacked(square)
    linear(square, weight)
    with measured(model.device) as cost:
        for _ in range(repeats):
            linear(square, weight)
    return repeats * 2 * side**3 / cost.seconds


def block_flop(model: Model) -> float:
    """The weight products of one token in one block. Attention and elementwise work count as overhead."""
    return 2 * sum(weight.numel() for weight in model.blocks.parameters() if weight.ndim == 2) / model.depth


def reading_flop(model: Model, sweep: Sweep) -> float:
    """The weight products that the prompts cannot do without. A shared prefix or lower layer counts once."""
    layers = [cell.layer for cell in sweep.cells]
    blocks = max(layers) + sum(model.depth - layer for layer in layers)
    shared = shared_length(model, sweep.prompts)
    tokens = shared + sum(len(prompt) - shared for prompt in sweep.prompts)
    return blocks * tokens * block_flop(model) + len(sweep.rows) * _head_flop(model)


def decoding_flop(model: Model, completions: list[Completion]) -> float:
    """The weight products of every token after a row's first."""
    tokens = sum(len(completion.tokens) - completion.truncated for completion in completions)
    return tokens * (model.depth * block_flop(model) + _head_flop(model))


def _head_flop(model: Model) -> int:
    return 2 * model.width * model.config.vocab_size


def _now(device: torch.device) -> float:
    if device.type != "cpu":
        torch.accelerator.synchronize()
    return time.perf_counter()
