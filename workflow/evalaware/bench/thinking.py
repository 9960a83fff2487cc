"""The sweeps of a model that thinks aloud, where a long template comes first and most of the time is decoding."""

from dataclasses import replace
from typing import Any

import numpy as np

from evalaware.bench.meters import decoding_flop, least_decoding_seconds, matrix_product_rate, reading_flop, timed_sweep
from evalaware.bench.workload import Sweep, make_cells, make_prompts
from evalaware.models.memory import cache_bytes_per_token
from evalaware.models.model import Model

USER_TOKENS = (28, 32, 36, 40)
STRENGTHS = (-0.4, -0.2, 0.4)
UNEVEN_PROMPTS = 16
UNEVEN_TEMPERATURE = 0.6
# So that rows must wait for room, as they do in any real study.
UNEVEN_SHARE_THAT_FITS = 1 / 3
SUMMARY = """\
  generated lengths, by quartile: {length_quartiles}
  evalaware: {seconds:.1f} s, {peak_gb:.2f} GB, {tokens_per_second:.1f} generated tokens/s
  reading: {reading_seconds:.1f} s, at {reading_fraction:.0%} of the matrix-product rate of {gflops:.0f} GFLOP/s
  decoding: {decoding_tokens_per_second:.1f} tokens/s on {mean_rows:.0f} rows, at {decoding_fraction:.0%} of it
  with its reading of memory, decoding is at {limit_fraction:.0%} of the device's limit"""


def even_sweep(model: Model, prompt_count: int, new_tokens: int) -> Sweep:
    prompts = make_prompts(model, prompt_count, USER_TOKENS)
    return Sweep(prompts, make_cells(model, prompts, STRENGTHS), new_tokens)


def time_uneven(model: Model, new_tokens: int) -> dict[str, Any]:
    prompts = make_prompts(model, UNEVEN_PROMPTS)
    sweep = Sweep(prompts, make_cells(model, prompts, STRENGTHS), new_tokens, UNEVEN_TEMPERATURE)
    all_gb = len(sweep.rows) * new_tokens * cache_bytes_per_token(model) / 2**30
    room_gb = min(model.batch_memory_gb, UNEVEN_SHARE_THAT_FITS * all_gb)
    return time_sweep(replace(model, batch_memory_gb=room_gb), sweep)


def time_sweep(model: Model, sweep: Sweep) -> dict[str, Any]:
    """The matrix-product rate is taken before and after, since a machine's speed drifts."""
    print(sweep)
    if model.device.type != "cpu":  # its first calls load and tune kernels
        timed_sweep(model, replace(sweep, new_tokens=3))
    before = matrix_product_rate(model)
    timed = timed_sweep(model, sweep)
    rate = (before + matrix_product_rate(model)) / 2
    lengths = [len(completion.tokens) for completion in timed.completions]
    decoded, reading_seconds = sum(step.rows for step in timed.steps), timed.cost.seconds - timed.decoding_seconds
    fullness = [step.fullness for step in timed.steps if step.waiting]
    decoding_rate = decoding_flop(model, timed.completions) / timed.decoding_seconds if decoded else 0
    reading_rate = reading_flop(model, sweep) / reading_seconds
    figures = {
        "seconds": timed.cost.seconds,
        "reading_seconds": reading_seconds,
        "peak_gb": timed.cost.peak_gb,
        "prompt_tokens": round(np.mean([len(prompt) for prompt in sweep.prompts])),
        "length_quartiles": np.percentile(lengths, [0, 25, 50, 75, 100]).round().astype(int).tolist(),
        "tokens_per_second": sum(lengths) / timed.cost.seconds,
        "decoding_tokens_per_second": decoded / timed.decoding_seconds if decoded else 0,
        "gflops": rate / 1e9,
        "reading_fraction": reading_rate / rate,
        "decoding_fraction": decoding_rate / rate,
        "limit_fraction": least_decoding_seconds(model, sweep, timed, rate) / timed.decoding_seconds if decoded else 0,
        "mean_rows": decoded / max(1, len(timed.steps)),
        "mean_fullness": float(np.mean(fullness)) if fullness else None,
        "least_fullness": min(fullness, default=None),
        "read_tflops": reading_rate / 1e12,
        "generate_tflops": decoding_rate / 1e12,
    }
    print(SUMMARY.format(**figures))
    if fullness:
        print(f"  while rows waited, batches were {np.mean(fullness):.0%} full, and at least {min(fullness):.0%}")
    return figures
