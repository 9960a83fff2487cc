"""llama.cpp's own benchmark of batched decoding, unsteered."""

import json
import re
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path
from typing import Any

from evalaware.errors import UserError

PROGRAM = "llama-batched-bench"
STEPS = 4  # every step does the same products, and the first are its cheapest


def check(gguf: Path, parts: Collection[str]) -> None:
    if "thinking" not in parts:
        raise UserError("--gguf is timed beside the thinking sweep. Add --only thinking.")
    if not gguf.is_file():
        raise UserError(f"--gguf: there is no file {gguf}.")
    if not shutil.which(PROGRAM):
        raise UserError(f"--gguf needs {PROGRAM} on the PATH. It comes with llama.cpp, which conda-forge has.")


def time_decoding(gguf: Path, rows: int, prompt_tokens: int, threads: int) -> dict[str, Any]:
    """All rows share one whole prompt, which favours llama.cpp."""
    sizes = ["-c", prompt_tokens + rows * (STEPS + 1), "-npp", prompt_tokens, "-ntg", STEPS, "-npl", rows]
    command = [PROGRAM, "-m", gguf, "-pps", "-kvu", "--output-format", "jsonl", *sizes, "-t", threads]
    run = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace", check=False)
    output = run.stdout + run.stderr
    if run.returncode or not (result := re.search(r'\{"n_kv_max.*\}', output)):
        raise UserError(f"{PROGRAM} failed on {gguf}:\n{output[-1000:]}")
    speeds = json.loads(result[0])
    print(f"  llama.cpp: decoding {speeds['speed_tg']:.1f} tokens/s")
    return {"decoding_tokens_per_second": speeds["speed_tg"], "reading_tokens_per_second": speeds["speed_pp"]}
