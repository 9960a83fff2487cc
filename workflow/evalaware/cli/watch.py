"""Runs inside Snakemake: tells what jobs cannot tell themselves, and stops when the command that began it dies."""

import logging
import os
import re
import signal
import threading
import time
from contextlib import suppress
from typing import Any

import psutil

from evalaware.plan.jobs import Job
from evalaware.plan.run import Run

CURES = {
    "TIMEOUT": "Raise cluster.max_minutes, or lower cluster.read_tflops and cluster.generate_tflops.",
    "OUT_OF_MEMORY": "Raise cluster.retries or cluster.node_memory_gb.",
    "FAILED": "Its output is under .run/.snakemake/slurm_logs in the study's folder.",
}


class Watcher(logging.Handler):
    """Follows Snakemake's events."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run
        self.jobs: dict[int, Job] = {}
        self.finished = 0

    def emit(self, record: Any) -> None:
        event, on_slurm = getattr(record, "event", None), self.run.config.cluster.is_slurm
        if event == "job_info" and "job" in record.wildcards:
            job = self.jobs[record.jobid] = self.run.job(record.wildcards["job"])
            if not record.local and on_slurm:
                print(f"{job.about} (submitted)", flush=True)
        elif event == "job_finished" and on_slurm and record.job_id in self.jobs:
            self.finished += 1
            print(f"  {self.finished}/{len(self.run.jobs)} jobs done", flush=True)
        elif event == "job_error" and record.jobid in self.jobs:
            job = self.jobs[record.jobid]
            recorded = self.run.failure(job)
            cause = recorded.read_text(encoding="utf-8") if recorded.exists() else _cause(job, record.rule_msg or "")
            self.run.record_failure(job, cause)
            if on_slurm:
                print(f"{job.about} (failed: {cause})", flush=True)


def _cause(job: Job, message: str) -> str:
    """For a job that had no chance to record its own."""
    if status := re.search(r"SLURM status is: '(\w+)'", message):
        return f"Slurm ended {job.name} with status {status[1]}. {CURES.get(status[1], '')}".strip()
    if refusal := re.search(r"(?:error message was|failed with exception:) (.*?)(?:\n +sbatch call|$)", message, re.S):
        return f"Slurm refused {job.name}: {' '.join(refusal[1].split())} Check the settings under `cluster`."
    return f"{job.name} ended without a message. It was killed, or the memory or the disk is full."


def stop_with(launcher: int) -> None:
    """Not even `kill -9` of the command may leave jobs running."""

    def watch() -> None:
        while os.getppid() == launcher:
            time.sleep(0.5)
        children = psutil.Process().children(recursive=True)
        os.kill(os.getpid(), signal.SIGINT)  # Snakemake cancels its Slurm jobs, but waits for local ones
        for child in children:
            with suppress(psutil.Error):
                child.kill()

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a script's `command &` inherits it as ignored
    threading.Thread(target=watch, daemon=True).start()
