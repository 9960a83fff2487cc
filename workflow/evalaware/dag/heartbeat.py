"""A running job says every few seconds how far it has come, in a file that the login node can read."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from evalaware.config.base import Settings
from evalaware.dag.run import Job, Run
from evalaware.progress import ACTIVITY
from evalaware.store.files import write_json

SECONDS_BETWEEN_BEATS = 3


class Beat(Settings):
    format_version: int = 1
    seconds: float  # that the job has run
    minutes: float  # of its planned work that it has done
    tokens: int


class Heartbeat:
    def __init__(self, run: Run, job: Job) -> None:
        self.path, self.started, self.earlier_tokens = _path(run, job), time.monotonic(), ACTIVITY.tokens
        self.finished_minutes = self.task_minutes = 0.0

    def begin_task(self, planned_minutes: float) -> None:
        ACTIVITY.share = 0
        self.finished_minutes, self.task_minutes = self.finished_minutes + self.task_minutes, planned_minutes

    def write(self) -> None:
        minutes = self.finished_minutes + self.task_minutes * ACTIVITY.share
        tokens = ACTIVITY.tokens - self.earlier_tokens
        with suppress(OSError):  # the work itself will name a full disk
            beat = Beat(seconds=time.monotonic() - self.started, minutes=minutes, tokens=tokens)
            write_json(self.path, beat.model_dump())


@contextmanager
def beating(run: Run, job: Job) -> Iterator[Heartbeat]:
    """Only a job that runs a model or calls one is worth following."""
    heartbeat, ended = Heartbeat(run, job), threading.Event()

    def beat() -> None:
        while not ended.wait(SECONDS_BETWEEN_BEATS):
            heartbeat.write()
        heartbeat.write()

    thread = threading.Thread(target=beat, daemon=True)
    if is_followed := job.demand.weights_gb or job.calls_api:
        thread.start()
    try:
        yield heartbeat
    finally:
        ended.set()
        if is_followed:
            thread.join()


def last_beat(run: Run, job: Job) -> Beat | None:
    """Return the job's beat if the run that started last wrote it."""
    with suppress(OSError, ValidationError):
        if (path := _path(run, job)).stat().st_mtime_ns >= run.start_marker.stat().st_mtime_ns:
            return Beat.model_validate_json(path.read_bytes())
    return None


def _path(run: Run, job: Job) -> Path:
    return run.private / "beats" / f"{job.name}.json"
