"""The command line of `evalaware bench`."""

import argparse
import json
import sys
from dataclasses import replace
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from evalaware.bench import llama_cpp
from evalaware.config.base import Runtime
from evalaware.config.library import Library
from evalaware.config.model import Model as ModelSettings
from evalaware.errors import UserError
from evalaware.paths import CONF

if TYPE_CHECKING:
    from evalaware.models.model import Model

USUAL_PARTS = ("capture", "scaling", "short", "long")
PARTS = (*USUAL_PARTS, "thinking", "peers", "uneven", "rounding")
PARTS_OF_A_CONFIGURED_MODEL = ("capture", "thinking", "peers")
# Captured prompts as a multiple of --prompts, and the thinking sweep's prompts and tokens.
CPU_SIZES, GPU_SIZES = (2, 8, 112), (64, 32, 512)
LONG_TOKENS_FACTOR = 5
CPU_BATCH_MEMORY_GB = 3.0  # holds the default short sweep as one batch


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    try:
        runtime = Runtime(device=options.device, batch_memory_gb=options.batch_memory_gb)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UserError(f"--{str(problem['loc'][0]).replace('_', '-')}: {problem['msg']}.") from error
    options.only = options.only or (PARTS_OF_A_CONFIGURED_MODEL if _configured(options.model) else USUAL_PARTS)
    if options.gguf:
        llama_cpp.check(options.gguf, options.only)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # so that a job's log shows each part as it ends
    figures = _measure(options, runtime)
    short = figures.get("short", {})
    headline = {name: short.get(name) for name in ("speedup", "speedup_batched", "identical")}
    print(json.dumps({**headline, "peak_fraction": figures.get("capture", {}).get("peak_fraction"), **figures}))
    return 0


def _measure(options: argparse.Namespace, runtime: Runtime) -> dict[str, Any]:
    # Imported here so that `--help` does not wait for torch.
    import torch

    from evalaware.bench import parts, peers, thinking
    from evalaware.bench.baselines import hooked_generate
    from evalaware.bench.rounding import compare_logits
    from evalaware.bench.workload import Sweep, make_cells, make_prompts, spread

    model = _model(options, runtime)
    dtype, is_gpu = str(model.network.dtype).removeprefix("torch."), model.device.type == "cuda"
    capture_factor, thinking_prompts, thinking_tokens = GPU_SIZES if is_gpu else CPU_SIZES
    if runtime.batch_memory_gb == "auto" and not is_gpu:
        model = replace(model, batch_memory_gb=CPU_BATCH_MEMORY_GB)
    print(f"{options.model} in {dtype} on {model.device}", *sorted(model.speedups), sep=", ")
    prompts, only = make_prompts(model, options.prompts), set(options.only)
    figures: dict[str, Any] = {"model": options.model, "dtype": dtype, "device": model.device.type}
    figures["speedups"] = sorted(model.speedups)
    if "capture" in only:
        figures["capture"] = parts.time_capture(model, make_prompts(model, capture_factor * options.prompts))
    if only & {"scaling", "short", "long"}:
        cells = make_cells(model, prompts)
        hooked_generate(model, Sweep(prompts[:1], cells[:1], 2), [0])  # the first call is slow, and is not timed
    if "scaling" in only:
        figures["scaling"] = parts.time_scaling(model, [cells[i] for i in spread(cells, 2)], new_tokens=8)
    sizes = () if options.skip_batched else (32, 64, 128)
    if "short" in only:
        sweep = Sweep(prompts, cells, options.tokens)
        figures["short"] = parts.compare_sweep(model, sweep, sizes=sizes, full=options.full)
    if "long" in only:
        sweep = Sweep(prompts[:8], [cells[i] for i in spread(cells, 8)], LONG_TOKENS_FACTOR * options.tokens)
        figures["long"] = parts.compare_sweep(model, sweep, sizes=sizes[:2], full=options.full)
    if only & {"thinking", "peers"}:
        count, tokens = options.thinking_prompts or thinking_prompts, options.thinking_tokens or thinking_tokens
        figures["thinking"] = thinking.time_sweep(model, sweep := thinking.even_sweep(model, count, tokens))
        if "peers" in only:
            figures["peers"] = peers.time_peers(model, sweep, figures["thinking"]["tokens_per_second"])
        if options.gguf:
            rows, length = len(sweep.rows), figures["thinking"]["prompt_tokens"]
            figures["llama_cpp"] = llama_cpp.time_decoding(options.gguf, rows, length, torch.get_num_threads())
    if "uneven" in only:
        figures["uneven"] = thinking.time_uneven(model, options.uneven_tokens)
    if "rounding" in only:
        figures["rounding"] = compare_logits(model, prompts)
    return figures


def _configured(name: str) -> ModelSettings | None:
    library = Library([CONF])
    return ModelSettings(**library.model(name)) if name in library.names("model") else None


def _model(options: argparse.Namespace, runtime: Runtime) -> "Model":
    from evalaware.bench.random_weights import with_random_weights
    from evalaware.models.loading import load_model
    from evalaware.steps.resolve import LARGEST_FLOAT32_MODEL

    if not (settings := _configured(options.model)):
        return load_model(options.model, revision=None, dtype=options.dtype or "float32", runtime=runtime)
    usual = "float32" if settings.parameters <= LARGEST_FLOAT32_MODEL else "bfloat16"
    return with_random_weights(settings, options.dtype or usual, runtime)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="evalaware bench",
        description="Time the steering sweep against transformers' generate. The last line is JSON.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add(
        "--model",
        default="HuggingFaceTB/SmolLM2-135M-Instruct",
        help="a hub id, a folder, or a name in conf/model, which gets random weights",
    )
    add("--device", default="auto", help="auto, cpu, mps, cuda or cuda:N")
    add(
        "--dtype", choices=("float32", "bfloat16", "float16"), help="None is float32, or a configured model's usual one"
    )
    add("--batch-memory-gb", default="auto", help=f"memory for a batch; auto is {CPU_BATCH_MEMORY_GB:g} without a GPU")
    add("--prompts", type=_positive, default=16, help="prompts in each cell of the short sweep")
    add("--tokens", type=_positive, default=48, help=f"the short sweep's limit; × {LONG_TOKENS_FACTOR} in the long")
    add("--thinking-prompts", type=_positive, help="in each of the thinking sweep's cells; None is 8, or 32 on a GPU")
    add("--thinking-tokens", type=_positive, help="the thinking sweep's limit; None is 112, or 512 on a GPU")
    add("--uneven-tokens", type=_positive, default=2048, help="the uneven sweep's limit")
    add("--gguf", type=Path, help="the same model in llama.cpp's format, to time beside the thinking sweep")
    add(
        "--only",
        nargs="+",
        choices=PARTS,
        help="the parts to run; None is the first four, but for a configured model capture, thinking and peers",
    )
    add("--full", action="store_true", help="time every cell and every batch size of the baselines")
    add("--skip-batched", action="store_true", help="leave out the per-row hook, which is the slower to time")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive whole number")
    return int(text)
