"""Holds a job to its GPUs. On one machine Snakemake counts them, but does not say which is free."""

import os
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from evalaware.steps.computation import Site


def insisting_on_gpus(site: Site) -> Site:
    """Return the site with `cuda` for its device. With `auto`, a job that cannot see its GPUs would use the CPU."""
    runtime = site.runtime.model_copy(update={"device": site.runtime.device.replace("auto", "cuda")})
    return site.model_copy(update={"runtime": runtime})


@contextmanager
def claim_gpus(gpus: Sequence[str], count: int, locks: Path) -> Iterator[None]:
    """Make `count` free GPUs the only ones that this process sees. Call it before torch is imported."""
    folder = locks / socket.gethostname()
    with ExitStack() as held:
        claimed: list[str] = []
        # One job chooses at a time, or two could each hold half of what both need.
        with FileLock(folder / "choosing.lock"):
            while len(claimed) < count:
                for gpu in gpus:
                    if gpu not in claimed and len(claimed) < count:
                        with suppress(Timeout):
                            held.enter_context(FileLock(folder / f"gpu-{gpu.replace('/', '-')}.lock", timeout=0))
                            claimed.append(gpu)
                time.sleep(0.2)
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(claimed)
        yield
