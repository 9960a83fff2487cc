"""One run holds a cache at a time."""

import sys
from pathlib import Path

from filelock import FileLock, Timeout


def hold_cache(cache: Path) -> FileLock:
    """Wait for the lock and keep it while the result lives. The system frees it if the process dies."""
    cache.mkdir(parents=True, exist_ok=True)
    lock = FileLock(cache / "run.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print(f"Another run is using {cache}. Waiting for it to finish.", file=sys.stderr, flush=True)
        lock.acquire(poll_interval=1)
    return lock
