"""Runs a model's Python code inside bubblewrap: no network, none of the user's files, and limited time and memory."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from evalaware.errors import UserError

SECONDS, MEMORY_BYTES, FILE_BYTES, PROCESSES = 10, 1 << 30, 1 << 24, 32
# Code that calls `exit(0)` before its tests have run has not passed them.
PASSED = 73
NOBODY = 65534
DRIVER = f"""
import os, resource, sys
if os.getuid() == 0:  # whom Linux exempts from the limit on processes
    os.setgroups([])
    os.setgid({NOBODY})
    os.setuid({NOBODY})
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
        trial = _run("import json", subprocess.PIPE)
    except FileNotFoundError:
        return "bubblewrap (`bwrap`), the Linux sandbox, is not installed."
    cause = trial.stderr.decode().strip().rpartition("\n")[2]
    cure = " Run evalaware as an ordinary user." if os.getuid() == 0 else ""
    return None if trial.returncode == PASSED else f"bubblewrap fails with “{cause}”.{cure}"


def _run(program: str, errors: int) -> subprocess.CompletedProcess[bytes]:
    python = Path(sys.executable).resolve()
    visible = ["/usr", "/bin", "/lib", "/lib64", str(python), str(Path(sys.base_prefix, "lib").resolve())]
    # A user namespace would hold root alone, and leave the driver nobody to become.
    identity = ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"] if os.getuid() == 0 else ["--unshare-user"]
    command = [
        *("bwrap", "--cap-drop", "ALL", *identity, "--die-with-parent", "--new-session"),
        *(f"--unshare-{space}" for space in ("ipc", "pid", "net", "uts", "cgroup-try")),
        *("--perms", "1777", "--size", str(FILE_BYTES), "--tmpfs", "/tmp", "--chdir", "/tmp", "--dev", "/dev"),
        *(word for path in visible for word in ("--dir", str(Path(path).parent), "--ro-bind-try", path, path)),
        *("--remount-ro", "/dev", "--remount-ro", "/", "--clearenv", str(python), "-I", "-S", "-c", DRIVER),
    ]
    given = program.encode(errors="replace")
    return subprocess.run(command, input=given, stdout=subprocess.DEVNULL, stderr=errors, timeout=SECONDS, check=False)
