"""The frozen run: the resolved config and the jobs still to do. It is all that Snakemake and its jobs read."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from evalaware.config.base import Settings
from evalaware.config.schema import Config
from evalaware.plan.jobs import Job, bundle
from evalaware.plan.machine import Machine
from evalaware.plan.resources import Request, request
from evalaware.plan.study import goals
from evalaware.plan.task import reachable
from evalaware.store.files import write_atomically


class Run(Settings):
    format_version: Literal[1] = 1
    config: Config
    machine: Machine
    jobs: list[Job]

    @classmethod
    def plan(cls, config: Config) -> Self:
        jobs = bundle(config, reachable(goals(config), config.cache))
        return cls(config=config, machine=Machine.of(config), jobs=jobs)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())

    @property
    def folder(self) -> Path:
        """Snakemake's working folder. Each run starts it afresh, so no stale lock or marker can be in the way."""
        return self.config.folder / ".run"

    @property
    def file(self) -> Path:
        return self.folder / "run.json"

    @property
    def logs(self) -> Path:
        return self.config.folder / "logs"

    @property
    def start_marker(self) -> Path:
        """It exists once Snakemake has begun to run jobs, which a dry run never does."""
        return self.folder / "started"

    def save(self) -> None:
        write_atomically(self.file, self.model_dump_json(indent=1).encode())

    @cached_property
    def _by_name(self) -> dict[str, Job]:
        return {Path(job.name).name: job for job in self.jobs}

    def job(self, name: str) -> Job:
        """By its name, with or without the rule in front."""
        return self._by_name[Path(name).name]

    def request(self, job: Job, attempt: int = 1) -> Request:
        return request(self.config, self.machine, job.demand, attempt)

    def log(self, job: Job) -> Path:
        return self.logs / f"{job.name}.log"

    def failure(self, job: Job) -> Path:
        """The file that holds the cause, if the job's last attempt failed."""
        return self.folder / f"{job.name}.failed"

    def record_failure(self, job: Job, cause: str) -> None:
        with suppress(OSError):  # the cause may be a full disk
            write_atomically(self.failure(job), cause.encode())

    def failures(self) -> dict[str, str]:
        """Causes by model, for jobs that failed and did not succeed on a retry."""
        return {
            job.model or self.config.name: self.failure(job).read_text(encoding="utf-8")
            for job in self.jobs
            if self.failure(job).is_file() and not (self.folder / marker(job.name)).exists()
        }


def marker(job: str) -> str:
    return f"{job}.done"
