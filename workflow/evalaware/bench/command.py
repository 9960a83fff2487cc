"""The command line of `evalaware bench`."""

import argparse
import json
import sys
from dataclasses import replace
from io import TextIOWrapper
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evalaware.bench import llama_cpp
from evalaware.config.base import Runtime
from evalaware.errors import UserError

USUAL_PARTS = ("capture", "scaling", "short", "long")
PARTS = (*USUAL_PARTS, "thinking", "uneven", "rounding")
LONG_TOKENS_FACTOR = 5
CPU_BATCH_MEMORY_GB = 3.0  # holds the default short sweep as one batch


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    try:
        runtime = Runtime(device=options.device, batch_memory_gb=options.batch_memory_gb)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UserError(f"--{str(problem['loc'][0]).replace('_', '-')}: {problem['msg']}.") from error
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

    from evalaware.bench import parts, thinking
    from evalaware.bench.baselines import hooked_generate
    from evalaware.bench.rounding import compare_logits
    from evalaware.bench.workload import Sweep, make_cells, make_prompts, spread
    from evalaware.models.loading import load_model

    model = load_model(options.model, revision=None, dtype=options.dtype, runtime=runtime)
    if runtime.batch_memory_gb == "auto" and model.device.type != "cuda":
        model = replace(model, batch_memory_gb=CPU_BATCH_MEMORY_GB)
    print(f"{options.model} in {options.dtype} on {model.device}")
    prompts, only = make_prompts(model, options.prompts), set(options.only)
    figures: dict[str, Any] = {"model": options.model, "dtype": options.dtype, "device": model.device.type}
    if "capture" in only:
        figures["capture"] = parts.time_capture(model, make_prompts(model, 2 * options.prompts))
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
    if "thinking" in only:
        sweep = thinking.even_sweep(model, options.thinking_tokens)
        figures["thinking"] = thinking.time_sweep(model, sweep)
        if options.gguf:
            rows, length = len(sweep.rows), figures["thinking"]["prompt_tokens"]
            figures["llama_cpp"] = llama_cpp.time_decoding(options.gguf, rows, length, torch.get_num_threads())
    if "uneven" in only:
        figures["uneven"] = thinking.time_uneven(model, options.uneven_tokens)
    if "rounding" in only:
        figures["rounding"] = compare_logits(model, prompts)
    return figures


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="evalaware bench",
        description="Time the steering sweep against transformers' generate. The last line is JSON.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="hub id or folder")
    add("--device", default="auto", help="auto, cpu, mps, cuda or cuda:N")
    add("--dtype", default="float32", choices=("float32", "bfloat16", "float16"), help="of the weights")
    add("--batch-memory-gb", default="auto", help=f"memory for a batch; auto is {CPU_BATCH_MEMORY_GB:g} without a GPU")
    add("--prompts", type=_positive, default=16, help="prompts in each cell of the short sweep")
    add("--tokens", type=_positive, default=48, help=f"the short sweep's limit; × {LONG_TOKENS_FACTOR} in the long")
    add("--thinking-tokens", type=_positive, default=112, help="the thinking sweep's limit")
    add("--uneven-tokens", type=_positive, default=2048, help="the uneven sweep's limit")
    add("--gguf", type=Path, help="the same model in llama.cpp's format, to time beside the thinking sweep")
    add("--only", nargs="+", choices=PARTS, default=USUAL_PARTS, help="the parts to run")
    add("--full", action="store_true", help="time every cell and every batch size of the baselines")
    add("--skip-batched", action="store_true", help="leave out the per-row hook, which is the slower to time")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive whole number")
    return int(text)
