"""How each job last stood, in a file that the login node can read. No record decides what runs."""

import os
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from evalaware.config.base import Settings
from evalaware.dag.arguments import WHOLE
from evalaware.progress import ACTIVITY
from evalaware.steps.subject import MAIN
from evalaware.store.files import write_json

PRIVATE = ".evalaware"  # in a study's folder
SNAKEMAKE_LOG = "logs/snakemake.log"
SECONDS_BETWEEN_BEATS = 3


class Record(Settings):
    format_version: Literal[2] = 2
    state: Literal["started", "done", "failed"]
    about: str
    model: str | None
    slurm_job: str | None
    cause: str = ""
    curable: bool = True  # by more resources; a job that was killed cannot say, and counts as that
    seconds: float = 0  # that the job has run
    minutes: float = 0  # of its planned work that it has done
    tokens: int = 0


@dataclass
class Records:
    folder: Path  # the study's

    @property
    def start_marker(self) -> Path:
        """Return the file that lists the planned jobs. It is written when Snakemake starts them, as no dry run does."""
        return self.folder / PRIVATE / "started"

    def path(self, job: str) -> Path:
        return self.folder / PRIVATE / "records" / f"{job}.json"

    def jobs(self) -> list[str]:
        root = self.folder / PRIVATE / "records"
        return [path.relative_to(root).as_posix().removesuffix(".json") for path in root.rglob("*.json")]

    def read(self, job: str) -> Record | None:
        with suppress(OSError, ValueError):
            return Record.model_validate_json(self.path(job).read_bytes())
        return None

    def since_the_start(self, job: str) -> Record | None:
        """Return the job's record if the run that started last wrote it."""
        with suppress(OSError):
            if self.path(job).stat().st_mtime_ns >= self.start_marker.stat().st_mtime_ns:
                return self.read(job)
        return None

    def lasting_failure(self, job: str, attempt: int) -> str | None:
        """Return why the attempt before this one failed, unless more resources could cure that."""
        record = self.since_the_start(job) if attempt > 1 else None
        return record.cause if record and not record.curable else None

    def lock(self, job: str, timeout: float = -1) -> FileLock:
        """Return the lock that a job holds while it runs."""
        return FileLock(self.path(job).with_suffix(".lock"), timeout=timeout)

    def is_running(self, job: str) -> bool:
        with suppress(Timeout), self.lock(job, timeout=0):
            return False
        return True


class Recorder:
    """Writes one job's record."""

    def __init__(self, folder: Path, job: str, labels: Mapping[str, str]) -> None:
        self.path, self.started, self.earlier_tokens = Records(folder).path(job), time.monotonic(), ACTIVITY.tokens
        self.about, self.model = described(labels), labels.get("model")
        self.finished_minutes = self.running_minutes = 0.0

    def begin(self, planned_minutes: float) -> None:
        """Note that the last computation has ended, and that one of this length begins."""
        ACTIVITY.share = 0
        self.finished_minutes, self.running_minutes = self.finished_minutes + self.running_minutes, planned_minutes

    def write(self, state: Any, **failure: Any) -> None:
        record = Record(
            state=state,
            about=self.about,
            model=self.model,
            slurm_job=os.environ.get("SLURM_JOB_ID"),
            seconds=time.monotonic() - self.started,
            minutes=self.finished_minutes + self.running_minutes * ACTIVITY.share,
            tokens=ACTIVITY.tokens - self.earlier_tokens,
            **failure,
        )
        write_json(self.path, record.model_dump())

    @contextmanager
    def running(self) -> Iterator[None]:
        """Say that the job has started, and then every few seconds how far it has come."""
        ended = threading.Event()

        def beat() -> None:
            while not ended.wait(SECONDS_BETWEEN_BEATS):
                with suppress(OSError):  # the work itself will name a full disk
                    self.write("started")

        self.write("started")
        (thread := threading.Thread(target=beat, daemon=True)).start()
        try:
            yield
        finally:
            ended.set()
            thread.join()


def described(labels: Mapping[str, str]) -> str:
    """Return a job in a few words: its model, its rule, and those wildcards that tell it from others."""
    others = (value for name, value in labels.items() if name not in ("model", "rule", "member"))
    details = [value for value in others if value not in (MAIN, WHOLE)]
    return " ".join([f"{labels['model']}: {labels['rule']}" if "model" in labels else labels["rule"], *details])
