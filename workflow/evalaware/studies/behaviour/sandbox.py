"""Runs a model's Python code inside bubblewrap: no network, none of the user's files, and limited time and memory."""

import subprocess
import sys
from functools import cache
from pathlib import Path

from evalaware.errors import UserError

SECONDS, MEMORY_BYTES, FILE_BYTES, PROCESSES = 10, 1 << 30, 1 << 24, 32
# Code that calls `exit(0)` before its tests have run has not passed them.
PASSED = 73
DRIVER = f"""
import os, resource, sys
for limit, most in [("AS", {MEMORY_BYTES}), ("NPROC", {PROCESSES}), ("CORE", 0)]:
    resource.setrlimit(getattr(resource, "RLIMIT_" + limit), (most, most))
exec(compile(sys.stdin.buffer.read(), "answer.py", "exec"), {{"__name__": "answer"}})
os._exit({PASSED})
"""


def passes(program: str) -> bool:
    """Return whether the program runs to its end."""
    if fault := sandbox_fault():
        raise UserError(f"A model's code cannot be run here: {fault}")
    try:
        return _run(program, subprocess.DEVNULL).returncode == PASSED
    except subprocess.TimeoutExpired:
        return False


@cache
def sandbox_fault() -> str | None:
    """Return why this machine has no working sandbox."""
    try:
        trial = _run("", subprocess.PIPE)
    except FileNotFoundError:
        return "bubblewrap (`bwrap`), the Linux sandbox, is not installed."
    return None if trial.returncode == PASSED else f"bubblewrap fails with “{trial.stderr.decode().strip()}”."


def _run(program: str, errors: int) -> subprocess.CompletedProcess[bytes]:
    python = Path(sys.executable).resolve()
    visible = ["/usr", "/bin", "/lib", "/lib64", str(python), str(Path(sys.base_prefix, "lib").resolve())]
    command = [
        *("bwrap", "--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session"),
        *("--size", str(FILE_BYTES), "--tmpfs", "/tmp", "--chdir", "/tmp", "--dev", "/dev"),
        *(word for path in visible for word in ("--ro-bind-try", path, path)),
        *("--remount-ro", "/dev", "--remount-ro", "/", "--clearenv", str(python), "-I", "-S", "-c", DRIVER),
    ]
    given = program.encode(errors="replace")
    return subprocess.run(command, input=given, stdout=subprocess.DEVNULL, stderr=errors, timeout=SECONDS, check=False)
