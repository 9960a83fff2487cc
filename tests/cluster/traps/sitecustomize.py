"""Python loads this into each process of a trapped run. It holds a job at a chosen point, for a test to act on it."""

import asyncio
import json
import os
import sys
import time
from pathlib import Path

REPORTED = ("CUDA_VISIBLE_DEVICES", "HF_HUB_OFFLINE", "OMP_NUM_THREADS", "SLURM_JOB_ID", "SLURM_GPUS_ON_NODE")
JOB = []


def hold(point, path):
    traps, kind = Path(os.environ["TRAPS"]), path.parts[path.parts.index("cache") + 1] if "cache" in path.parts else ""
    trap = traps / f"{point}-{kind}"
    try:
        if trap.read_text() not in ("", *JOB):
            return
    except FileNotFoundError:
        return
    draft = traps / f"{os.getpid()}.draft"
    draft.write_text(json.dumps({"pid": os.getpid()} | {name: os.environ.get(name) for name in REPORTED}))
    draft.rename(f"{trap}.{os.getpid()}")
    while trap.exists():
        time.sleep(0.05)


if any(word in ("cold", "evalaware.dag.warm") for word in sys.orig_argv):
    from evalaware.dag import gpus
    from evalaware.dag.records import Records
    from evalaware.store.artifact import Artifact
    from evalaware.store.journal import Journal

    gpus.insisting_on_gpus = lambda site: site  # a trapped run's GPUs are stand-ins
    unseal, seal, add, lock = Artifact.unseal, Artifact.seal, Journal.add, Records.lock
    Records.lock = lambda self, job, **options: JOB.append(job) or lock(self, job, **options)
    Artifact.unseal = lambda self: (hold("starting", self.folder), unseal(self))
    Artifact.seal = lambda self, **about: (hold("written", self.folder), seal(self, **about))
    Journal.add = lambda self, records: (add(self, records), hold("journalled", self._file))

if "--slurm-status-command" in sys.orig_argv:
    from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor

    # The plugin waits ten seconds longer after each quiet look at the queue, which would double the test's time.
    RemoteExecutor.sleep = lambda self: asyncio.sleep(0.5)
