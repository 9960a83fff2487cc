"""The frozen run: the resolved config and the jobs still to do. It is all that Snakemake and its jobs read."""

import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from evalaware.config.base import Settings
from evalaware.config.schema import Config
from evalaware.plan.jobs import Job, bundle
from evalaware.plan.study import goals
from evalaware.plan.task import reachable
from evalaware.store.files import write_atomically, write_json


class Run(Settings):
    format_version: Literal[1] = 1
    config: Config
    jobs: list[Job]

    @classmethod
    def plan(cls, config: Config) -> Self:
        return cls(config=config, jobs=bundle(config, reachable(goals(config), config.cache)))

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

    def save(self) -> None:
        write_atomically(self.file, self.model_dump_json(indent=1).encode())

    @cached_property
    def _by_name(self) -> dict[str, Job]:
        return {job.name: job for job in self.jobs}

    def job(self, name: str) -> Job:
        return self._by_name[name]

    def record_failure(self, job: Job, cause: str) -> None:
        with suppress(OSError):  # the cause may be a full disk
            write_json(self.folder / "failures" / f"{job.name}.json", {"cause": cause})

    def failures(self) -> dict[str, str]:
        """Causes by model, for jobs that failed and did not succeed on a retry."""
        causes = {}
        for job in self.jobs:
            path = self.folder / "failures" / f"{job.name}.json"
            if path.is_file() and not (self.folder / marker(job.name)).exists():
                causes[job.model or self.config.name] = json.loads(path.read_bytes())["cause"]
        return causes


def marker(job: str) -> str:
    return f"{job}.done"
