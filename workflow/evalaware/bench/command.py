"""The command line of `evalaware bench`."""

import argparse
import json
from typing import Any

from pydantic import ValidationError

from evalaware.config.base import Runtime
from evalaware.errors import UserError

PARTS = ("capture", "scaling", "short", "long")
LONG_TOKENS_FACTOR = 5
BATCH_MEMORY_GB = 3.0  # holds the default short sweep as one batch


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    try:
        runtime = Runtime(device=options.device, batch_memory_gb=options.batch_memory_gb)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UserError(f"--{str(problem['loc'][0]).replace('_', '-')}: {problem['msg']}.") from error
    figures = _measure(options, runtime)
    short = figures.get("short", {})
    headline = {name: short.get(name) for name in ("speedup", "speedup_batched", "identical")}
    print(json.dumps({**headline, "peak_fraction": figures.get("capture", {}).get("peak_fraction"), **figures}))
    return 0


def _measure(options: argparse.Namespace, runtime: Runtime) -> dict[str, Any]:
    # Imported here so that `--help` does not wait for torch.
    from evalaware.bench import parts
    from evalaware.bench.baselines import hooked_generate
    from evalaware.bench.workload import Sweep, make_cells, make_prompts, spread
    from evalaware.models.loading import load_model

    model = load_model(options.model, revision=None, dtype=options.dtype, runtime=runtime)
    print(f"{options.model} in {options.dtype} on {model.device}", flush=True)
    prompts = make_prompts(model, options.prompts)
    cells = make_cells(model, prompts)
    figures = {}
    if "capture" in options.only:
        figures["capture"] = parts.time_capture(model, make_prompts(model, 2 * options.prompts))
    if "scaling" in options.only:
        figures["scaling"] = parts.time_scaling(model, [cells[i] for i in spread(cells, 2)], new_tokens=8)
    hooked_generate(model, Sweep(prompts[:1], cells[:1], 2), [0])  # the first call is slow, and is not timed
    if "short" in options.only:
        sweep = Sweep(prompts, cells, options.tokens)
        figures["short"] = parts.compare_sweep(model, sweep, sizes=(32, 64, 128), full=options.full)
    if "long" in options.only:
        sweep = Sweep(prompts[:8], [cells[i] for i in spread(cells, 8)], LONG_TOKENS_FACTOR * options.tokens)
        figures["long"] = parts.compare_sweep(model, sweep, sizes=(32, 64), full=options.full)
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
    add("--batch-memory-gb", type=float, default=BATCH_MEMORY_GB, help="memory for one batch")
    add("--prompts", type=_positive, default=16, help="prompts in each cell of the short sweep")
    add(
        "--tokens",
        type=_positive,
        default=48,
        help=f"the short sweep's limit; × {LONG_TOKENS_FACTOR} in the long",
    )
    add("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    add("--full", action="store_true", help="time every cell and every batch size of the baselines")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive whole number")
    return int(text)
