"""What the Snakefile and its rules ask of the package: a job's inputs, settings, resources and command."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import psutil
from snakemake.io import ancient

from evalaware.config.cluster import Cluster
from evalaware.dag import live, warm
from evalaware.dag.freezing import folder_for_snakemake, freeze
from evalaware.dag.outcome import conclude
from evalaware.dag.records import Records
from evalaware.dag.resources import Request, request
from evalaware.dag.run import LAUNCHER, RUN_FILE, SOFTWARE, Demand, Job, Run
from evalaware.errors import UserError
from evalaware.paths import MAIN_ENVIRONMENT, PACKAGE
from evalaware.store.files import write_atomically
from evalaware.store.keys import key_of
from evalaware.store.lock import hold_cache
from evalaware.study.registry import StudyConfig, compose, resolve, study_of

Function = Callable[..., Any]


class Studies:
    """The runs that the wildcard `{study}` stands for.

    `evalaware run` hands over one frozen run. Under plain `snakemake` the config holds overrides, and a study is
    resolved and frozen when a rule first asks for it.
    """

    def __init__(self, config: dict[str, Any], cores: Callable[[], int]) -> None:
        self.cores = cores
        self.runs: dict[str, tuple[Run, Path]] = {}
        self._lock: BinaryIO | None = None
        self._followers: list[subprocess.Popen[bytes]] = []
        self._overrides = {key: _typed(value) for key, value in config.items() if key != "pathvars"}
        if RUN_FILE in os.environ:
            run = Run.load(file := Path(os.environ[RUN_FILE]))
            self._config, folder = run.config, Path(run.shown_folder)
            self.runs[folder.name] = run, file
        else:
            with _without_traceback():
                self._config = self._compose(self._overrides)
                folder = folder_for_snakemake(self._config)
        self._parent, self._default = folder.parent, folder.name
        self.offline = self._config.cluster.offline
        # Jobs run the `python3` on PATH: Snakemake's own, unless it activates an environment in front of that.
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # threads that spin crawl beside any other busy process

    def step(self, rule: str) -> "Step":
        return Step(self, rule)

    def folder(self, kind: str | None = None) -> str:
        """Return the pattern of a study's folder, which matches nothing if the study is not of the given kind.

        The constraint stands in the pattern, because `wildcard_constraints` does not reach into `pathvars`.
        """
        matches = kind in (None, study_of(self._config).folder_kind)
        return str(self._parent / ("{study,[^/]+}" if matches else "{study,(?!)}"))

    def goals(self, wildcards: Any) -> list[str]:
        """Return the configured study's report, and what tracking writes."""
        run, _ = self.open(self._default)
        return [f"{run.shown_folder}/{output}" for goal in run.goals for output in run.jobs[goal].outputs]

    def open(self, study: str) -> tuple[Run, Path]:
        """Return a study's run and its frozen file. Cluster jobs read the Snakefile again, and find that file."""
        if study not in self.runs:
            variable = f"{RUN_FILE}_{key_of([self._overrides, study])}"
            if variable not in os.environ:
                with _without_traceback():
                    os.environ[variable] = str(self._freeze(study))
            self.runs[study] = Run.load(file := Path(os.environ[variable])), file
        return self.runs[study]

    def start(self) -> None:
        if LAUNCHER in os.environ:
            _stop_with(int(os.environ[LAUNCHER]))
        for run, _ in self.runs.values():
            if LAUNCHER not in os.environ:
                self._lock = self._lock or hold_cache(run.config.cache)
            run.start_marker.touch()
            Records(run).keep_changes(run.jobs.values())
        self._followers = [process for run, file in self.runs.values() if (process := live.start(run, file))]
        short = [job for run, _ in self.runs.values() for job in run.outdated if _starts_warm(run, job)]
        warm.start(for_models=any(job.demand.weights_gb for job in short))

    def finish(self, *, failed: bool) -> None:
        for process in self._followers:
            live.stop(process, failed=failed)
        for run, file in self.runs.values() if LAUNCHER not in os.environ else []:
            conclude(run, failed=failed)
            file.unlink(missing_ok=True)

    def _freeze(self, study: str) -> Path:
        from evalaware.dag.plan import Plan

        config = self._config
        if study != self._default:
            others = {key: value for key, value in self._overrides.items() if key not in ("name", "targets")}
            config = self._compose(others | {"study": study})
        return freeze(Plan(resolve(config, online=True)), self._parent / study).save()

    def _compose(self, overrides: dict[str, str]) -> StudyConfig:
        return compose([f"{key}={value}" for key, value in overrides.items()])


@dataclass
class Step:
    """One rule's input functions, params and resources. Each looks up the job that its wildcards name."""

    studies: Studies
    rule: str

    def reads(self, *rules: str) -> Function:
        """Return an input function: the outputs that a job needs of these rules, or of any if none is named."""

        def files(wildcards: Any) -> list[str]:
            run, job = self._find(wildcards)
            return list(dict.fromkeys(file for rule in rules or job.needs for file in _files(run, job, rule)))

        return files

    def software(self, wildcards: Any) -> list[str]:
        """Return a model's adapters, and its packages and weights, which change no result if fetched again."""
        return [*self.reads("fine_tune")(wildcards), *map(ancient, self.reads(*SOFTWARE)(wildcards))]

    def config(self, wildcards: Any) -> str:
        """Return the folder of frozen configs, which counts as newer than a job's outputs only if they are outdated.

        Snakemake's own checks would miss a damaged output, and a change whose record in `.snakemake` is gone.
        """
        run, job = self._find(wildcards)
        folder = f"{run.shown_folder}/{run.frozen_configs.relative_to(run.folder)}"
        return folder if job.outdated else ancient(folder)

    @property
    def params(self) -> dict[str, Function]:
        """Return `settings`, which Snakemake tracks, and `job`, the arguments of the shell command."""

        def settings(wildcards: Any) -> dict[str, Any]:
            _, job = self._find(wildcards)
            return job.settings | {"key": job.key}

        def arguments(wildcards: Any, input: Any) -> list[str]:  # Snakemake tracks no param that takes `input`
            run, job = self._find(wildcards)
            given = set(input)
            if undeclared := [rule for rule in job.needs if not given.issuperset(_files(run, job, rule))]:
                raise LookupError(f"{self.rule} reads the output of {undeclared[0]}, which is not among its inputs.")
            start = "warm" if _starts_warm(run, job) else "cold"
            return [str(PACKAGE / "dag" / "main.py"), start, str(self.studies.open(wildcards.study)[1]), job.name]

        return {"settings": settings, "job": arguments}

    def environment(self, wildcards: Any) -> str | None:
        run, job = self._find(wildcards)
        if not job.packages:
            return str(MAIN_ENVIRONMENT) if run.main_environment else None
        from evalaware.steps.software import conda_environment

        content = conda_environment(job.packages)
        if not (path := run.private / "envs" / f"{key_of(content)}.yaml").is_file():
            write_atomically(path, content.encode())
        return str(Path(run.shown_folder, path.relative_to(run.folder)).absolute())

    def threads(self, wildcards: Any) -> int:
        """Snakemake holds BLAS and torch to this number. Arithmetic gets one; a model, its GPUs' share of the cores."""
        run, job = self._find(wildcards)
        if not job.demand.weights_gb:
            return 1
        if run.config.cluster.is_slurm:
            return run.config.cluster.cpus
        if gpus := self._request(wildcards).gpus:
            return max(1, self.studies.cores() * gpus // len(run.machine.gpus))
        return self.studies.cores()

    @property
    def resources(self) -> dict[str, Any]:
        def cluster(wildcards: Any) -> Cluster:
            return self._find(wildcards)[0].config.cluster

        def on_gpu(wildcards: Any, attempt: int, value: str | None) -> str | None:
            return value if self._request(wildcards, attempt).gpus else None

        return {
            "gpu": lambda wildcards, attempt: self._request(wildcards, attempt).gpus,
            "mem_mb": lambda wildcards, attempt: self._request(wildcards, attempt).memory_mb,
            "runtime": lambda wildcards, attempt: self._request(wildcards, attempt).minutes,
            "attempt": lambda wildcards, attempt: attempt,
            "callers": lambda wildcards: int(self._find(wildcards)[1].calls_api),
            "nodes": 1,
            "slurm_account": lambda wildcards: cluster(wildcards).account,
            "slurm_partition": lambda w, attempt: on_gpu(w, attempt, cluster(w).gpu_partition) or cluster(w).partition,
            "gpu_model": lambda wildcards, attempt: on_gpu(wildcards, attempt, cluster(wildcards).gpu_model),
        }

    def _request(self, wildcards: Any, attempt: int = 1) -> Request:
        run, job = self._find(wildcards)
        if Records(run).lasting_failure(job, attempt):  # it will only repeat its message
            return request(run.config, run.machine, Demand())
        return request(run.config, run.machine, job.demand, attempt)

    def _find(self, wildcards: Any) -> tuple[Run, Job]:
        study, *values = wildcards
        run, _ = self.studies.open(study)
        if (job := run.jobs.get("/".join([self.rule, *values]))) is None:
            others = ", ".join(job.name.partition("/")[2] for job in run.jobs.values() if job.rule == self.rule)
            raise LookupError(
                f"The study {study} has no job {self.rule} for {'/'.join(values)}. It has: {others or 'none'}."
            )
        return run, job


def drop_default_rate_limit(workflow: Any) -> None:
    """Keep Snakemake idle while jobs run.

    Under a rate limit, each finished job leaves a timer that wakes the scheduler every second until the run ends, which
    soon takes a fifth of a core. The default limit restrains no study, and no flag removes it.
    """
    limiter = workflow.scheduler.job_rate_limiter
    if limiter and (limiter.max_jobs, limiter.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


def _starts_warm(run: Run, job: Job) -> bool:
    """A job needs a process of its own on a compute node, on GPUs, and for packages of its own."""
    is_here = job.is_result or not run.config.cluster.is_slurm
    return job.is_short and is_here and not job.packages and not (job.demand.weights_gb and run.machine.gpus)


def _files(run: Run, job: Job, rule: str) -> list[str]:
    return [f"{run.shown_folder}/{output}" for name in job.needs.get(rule, []) for output in run.jobs[name].outputs]


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")


def _stop_with(launcher: int) -> None:
    """Stop Snakemake and its jobs when the command that started it dies, even by `kill -9`."""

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


def _typed(value: Any) -> str:
    """Return a value that Snakemake has parsed, as it would be typed for Hydra."""
    if isinstance(value, list):
        return f"[{','.join(map(_typed, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_typed(item)}" for key, item in value.items()) + "}"
    return value if isinstance(value, str) else json.dumps(value)
