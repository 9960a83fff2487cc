"""Time, memory and arithmetic."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil
import torch

from evalaware.bench.workload import Sweep
from evalaware.models.generation import Completion
from evalaware.models.kernels import linear
from evalaware.models.model import Model

SECONDS_BETWEEN_SAMPLES = 0.1
CPU_SIDE, GPU_SIDE = 2048, 8192  # of the matrices that set the matrix-product rate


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


def matrix_product_rate(model: Model, repeats: int = 10) -> float:
    """FLOP/s of large square products in the model's dtype, over several in a row."""
    side = CPU_SIDE if model.device.type == "cpu" else GPU_SIDE
    square = torch.randn(side, side, dtype=model.network.dtype, device=model.device)
    linear(square, square)
    with measured(model.device) as cost:
        for _ in range(repeats):
            linear(square, square)
    return repeats * 2 * side**3 / cost.seconds


def block_flop(model: Model) -> float:
    """The weight products of one token in one block. Attention and elementwise work count as overhead."""
    return 2 * sum(weight.numel() for weight in model.blocks.parameters() if weight.ndim == 2) / model.depth


def sweep_flop(model: Model, sweep: Sweep, completions: list[Completion]) -> float:
    """The weight products that a sweep cannot do without. A shared lower layer counts once."""
    layers = [cell.layer for cell in sweep.cells]
    prompt_blocks = max(layers) + sum(model.depth - layer for layer in layers)
    chosen = sum(len(completion.tokens) + (not completion.truncated) for completion in completions)
    blocks = prompt_blocks * sum(map(len, sweep.prompts)) + model.depth * (chosen - len(completions))
    return blocks * block_flop(model) + chosen * 2 * model.width * model.config.vocab_size


def _now(device: torch.device) -> float:
    if device.type != "cpu":
        torch.accelerator.synchronize()
    return time.perf_counter()
