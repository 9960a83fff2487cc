"""One run holds a cache at a time."""

import fcntl
import sys
from pathlib import Path
from typing import BinaryIO


def hold_cache(cache: Path) -> BinaryIO:
    """Wait for the lock. It lasts while the file is open, here or in a child that inherits it, so none goes stale."""
    cache.mkdir(parents=True, exist_ok=True)
    lock = (cache / "run.lock").open("ab")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        print(f"Another run is using {cache}. Waiting for it to finish.", file=sys.stderr, flush=True)
        fcntl.flock(lock, fcntl.LOCK_EX)
    return lock


def is_held(cache: Path) -> bool:
    if not (path := cache / "run.lock").is_file():
        return False
    with path.open("rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
