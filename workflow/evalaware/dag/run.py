"""The frozen run: the resolved config and every job of its graph. It is all that Snakemake and its jobs read."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from evalaware.config.base import Settings
from evalaware.dag.machine import Machine
from evalaware.store.artifact import Artifact
from evalaware.store.files import write_atomically
from evalaware.store.keys import key_of
from evalaware.study.registry import StudyConfig

if TYPE_CHECKING:
    from evalaware.steps.task import Task

PRIVATE = ".evalaware"  # in a study's folder
# The rules that give a job its packages and weights. What they fetch can vanish, and no result depends on it.
SOFTWARE = ("install_packages", "download_weights")
# Snakemake would pass --config to cluster jobs through a shell. These variables reach them untouched.
RUN_FILE, LAUNCHER = "EVALAWARE_RUN_FILE", "EVALAWARE_LAUNCHER"


class Demand(Settings):
    """What the tasks of a job that are not in the cache need."""

    minutes: float = 0
    weights_gb: float = 0  # 0 for a job that runs no model
    data_gb: float = 0


class Job(Settings):
    """A rule with values for its wildcards. Its paths are relative to the study's folder."""

    name: str
    rule: str
    wildcards: dict[str, str]
    key: str  # a hash of its tasks' keys
    settings: dict[str, Any]
    tasks: list[str]  # their ids
    needs: dict[str, list[str]]  # the names of the jobs that it reads, by the rule under which it asks for them
    outputs: list[str]
    is_result: bool  # whether its outputs are for people, as opposed to later steps
    calls_api: bool
    is_short: bool  # whether starting it takes longer than its work
    packages: str | None  # its model's own
    demand: Demand = Demand()
    outdated: bool = True  # whether its outputs are missing, damaged, or from other settings or code

    @property
    def about(self) -> str:
        details = [value for name, value in self.wildcards.items() if name != "model" and value not in ("main", "0")]
        model = f"{self.wildcards['model']}: " if "model" in self.wildcards else ""
        return " ".join([f"{model}{self.rule}", *details])

    @property
    def log(self) -> str:
        return f"logs/{self.name}.log"


class Run(Settings):
    format_version: Literal[2] = 2
    config: StudyConfig
    folder: Path  # the study's
    folder_kind: str
    machine: Machine
    jobs: dict[str, Job]  # each after those that it reads
    goals: list[str]  # the report's job, and then tracking's

    # Filled in for Snakemake.
    shown_folder: str = ""  # the study's folder, as its rules name it
    main_environment: bool = True  # whether jobs without packages of their own have a conda environment too

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())

    @property
    def private(self) -> Path:
        return self.folder / PRIVATE

    @property
    def frozen_configs(self) -> Path:
        return self.private / "config"

    @property
    def start_marker(self) -> Path:
        """Return the file that is touched when Snakemake begins to run jobs, which a dry run never does."""
        return self.private / "started"

    @property
    def outdated(self) -> list[Job]:
        return [job for job in self.jobs.values() if job.outdated]

    def save(self) -> Path:
        """Write the run to a file named after its content, and return that."""
        content = self.model_dump_json().encode()
        write_atomically(path := self.frozen_configs / f"{key_of(content.decode())}.json", content)
        return path

    def artifact_finder(self) -> Callable[["Task[Any]"], Artifact]:
        """Return a function that opens each task's artifact once, so that a file's checksum is worked out once."""
        outputs = {task: job.outputs[0] for job in self.jobs.values() for task in job.tasks}
        opened: dict[str, Artifact] = {}

        def artifact_of(task: "Task[Any]") -> Artifact:
            if task.id not in opened:
                if task.kind.cached_as:
                    folder = self.config.cache / task.kind.cached_as / task.key
                else:
                    folder = self.folder if task.files else self.folder / outputs[task.id] / task.key
                opened[task.id] = Artifact(folder, task.key)
            return opened[task.id]

        return artifact_of
