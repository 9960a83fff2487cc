"""The thinking sweep's tokens a second by other ways of generating, each on a share of its rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from transformers import ContinuousBatchingConfig, GenerationConfig

from evalaware.bench.baselines import PAPER_BATCH, hooked_generate
from evalaware.bench.meters import measured
from evalaware.bench.workload import Sweep
from evalaware.models.model import Model

BATCH_SIZES = (64, 128, 256, 512)
CONTINUOUS_PAGE_TOKENS = 64


def time_peers(model: Model, sweep: Sweep, our_tokens_per_second: float) -> dict[str, float]:
    """Return how many times as fast we are as each. A peer that runs out of memory is left out."""
    sizes = sorted({min(size, len(sweep.rows)) for size in BATCH_SIZES})
    peers = {
        "paper": [partial(_hooked, model, min(PAPER_BATCH, len(sweep.prompts)))],
        "batched": [partial(_hooked, model, size) for size in sizes],
        "continuous": [partial(_continuous, model)],
    }
    speedups = {}
    for name, methods in peers.items():
        if best := max(_tokens_per_second(model, sweep, method) for method in methods):
            speedups[name] = our_tokens_per_second / best
            print(f"  {name}: {best:.1f} generated tokens/s, and ours is {speedups[name]:.2f} × that")
    return speedups


def _tokens_per_second(model: Model, sweep: Sweep, method: Callable[[Sweep], int]) -> float:
    try:
        with measured(model.device) as cost:
            tokens = method(sweep)
    except torch.OutOfMemoryError:
        return 0
    return tokens / cost.seconds


def _hooked(model: Model, rows: int, sweep: Sweep) -> int:
    return sum(map(len, hooked_generate(model, sweep, range(rows)).values()))


def _continuous(model: Model, sweep: Sweep) -> int:
    """It packs tokens, so no hook can steer a row. Unsteered rows of one prompt must then not share their keys."""
    prompts = [prompt for prompt, _ in sweep.rows]
    settings = GenerationConfig(max_new_tokens=sweep.new_tokens, do_sample=False, eos_token_id=min(model.stop_tokens))
    batching = ContinuousBatchingConfig(allow_block_sharing=False)
    if model.device.type != "cuda":  # or it would take all of the main memory
        pages = sum(-(-(len(prompt) + sweep.new_tokens) // CONTINUOUS_PAGE_TOKENS) for prompt in prompts)
        batching = replace(batching, block_size=CONTINUOUS_PAGE_TOKENS, num_blocks=2 * pages, max_batch_tokens=512)
    torch.cuda.empty_cache()
    outputs = model.network.generate_batch(prompts, settings, batching)
    return sum(len(output.generated_tokens) for output in outputs.values())
