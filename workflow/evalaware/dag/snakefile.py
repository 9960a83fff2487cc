"""What the Snakefile asks of the package: the studies that `{study}` stands for, and how a run begins and ends."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import psutil

from evalaware.dag import directives, live, warm
from evalaware.dag.arguments import to_json
from evalaware.dag.contents import contents_of
from evalaware.dag.forecast import Forecast, PlannedJob, has_rule
from evalaware.dag.handover import (
    HANDED_IN_THIS_PROCESS,
    LAUNCHER,
    REFUSAL,
    Handover,
    folder_for_snakemake,
    handed_over,
)
from evalaware.dag.outcome import conclude, finish_folder
from evalaware.dag.preflight import prepare_to_run
from evalaware.dag.receipts import remove_damaged_receipts
from evalaware.dag.records import PRIVATE, SNAKEMAKE_LOG, Records
from evalaware.dag.resources import Demand, Request, request
from evalaware.errors import UserError, cause_of
from evalaware.measurements import measurement
from evalaware.paths import MAIN_ENVIRONMENT, PACKAGE, ROOT
from evalaware.steps.software import conda_environment, model_packages
from evalaware.store.files import write_atomically
from evalaware.store.keys import key_of
from evalaware.store.lock import hold_cache, is_held
from evalaware.study.config import StudyConfig, compose, resolve

LONGEST_FORKED_MINUTES = 10  # Snakemake's benchmark of a fork does not see its memory
LARGEST_SHARED_GB = 1  # of a model that the warm process keeps, beside what jobs are allowed
CPU_DEVICES = ("auto", "cpu")


class Studies:
    """The config holds overrides for the configured study. Any other is named by the folder of a target."""

    def __init__(self, config: dict[str, Any], rules: Any, cores: Callable[[], int]) -> None:
        self.rules, self.cores, self.forecasts = rules, cores, dict[str, Forecast]()
        self._overrides = {key: _typed(value) for key, value in config.items() if key != "pathvars"}
        self._handed = handed_over(self._overrides)
        self._lock: BinaryIO | None = None
        self._followers: list[subprocess.Popen[bytes]] = []
        with _without_traceback():
            self.config = (
                self._handed.configs[0] if self._handed else resolve(given := _compose(self._overrides), online=False)
            )
            folder = Path(self._handed.folders[0]) if self._handed else folder_for_snakemake(given)
        self._parent, self.configured, self._is_parsed = folder.parent, folder.name, False
        self._unchecked = Forecast(self.config, rules, folder)
        self.offline = self.config.cluster.offline
        self.settings, self.step = directives.StudySettings(self), partial(directives.StepParam, self)
        self.outputs_of, self.pools_of = partial(directives.outputs_of, self), partial(directives.pools_of, self)
        # Jobs run the `python3` on PATH: Snakemake's own, unless it activates an environment in front of that.
        if not os.environ.get("PATH", "").startswith(own := f"{Path(sys.executable).parent}{os.pathsep}"):
            os.environ["PATH"] = own + os.environ.get("PATH", "")
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # threads that spin crawl beside any other busy process

    # While the Snakefile is read.

    def folder(self, *, when: bool = True, configured: bool | None = None) -> str:
        """Return the pattern of a study's folder: any, none, the configured one's, or any other's.

        The constraint stands in the pattern, because `wildcard_constraints` does not reach into `pathvars`.
        """
        own = re.escape(self.configured)
        constraint = {None: "[^/]+", True: own, False: f"(?!{own}/)[^/]+"}[configured] if when else "(?!)"
        return str(self._parent / f"{{study,{constraint}}}")

    def rule_files(self, *ours: str) -> list[str]:
        """Return these measurements' rules, and those of any other that the study lists: here, or in its package."""
        paths = {name: ROOT / "workflow" / "rules" / f"{name}.smk" for name in [*ours, *self.config.measurements]}
        return [
            str(path if path.is_file() else measurement(name).directory / "rules.smk") for name, path in paths.items()
        ]

    def files_by_measurement(self) -> dict[str, tuple[list[str], list[str]]]:
        with _without_traceback():
            return contents_of(self._unchecked).files_by_measurement()

    def end_of_rules(self) -> None:
        self._is_parsed = True
        if self._handed and self._handed.receive:
            self._handed.receive(self)

    def gathering(self, jobs: Callable[[Any, dict[str, str]], Iterable[PlannedJob]]) -> directives.Input:
        """Return an input that depends on what the study measures. `jobs` is given its `Contents` and the wildcards."""
        return directives.Input(self, lambda forecast, wildcards: jobs(contents_of(forecast), wildcards))

    def results(
        self, tables: Callable[..., Iterable[str]], figures: Callable[..., Iterable[str]] = lambda *_: []
    ) -> directives.Input:
        """Return the jobs that write some tables and figures: their measurement's, or in another study their own."""

        def jobs(contents: Any, wildcards: dict[str, str]) -> Iterator[PlannedJob]:
            forecast, wanted = (
                contents.forecast,
                (list(tables(contents, wildcards)), list(figures(contents, wildcards))),
            )
            if forecast.shown_folder.name != self.configured:
                yield from (forecast.named("join_table", {"table": name}) for name in wanted[0])
                yield from (forecast.named("draw_figure", {"figure": name}) for name in wanted[1])
                return
            for name, own in contents.files_by_measurement().items():
                if any(set(ours) & set(theirs) for ours, theirs in zip(own, wanted, strict=True)):
                    yield forecast.job(f"report_{name}")

        return self.gathering(jobs)

    # While Snakemake builds its graph.

    def open(self, study: str) -> Forecast:
        """Resolve a study when a rule first asks for it, and make the one check that precedes a run."""
        if not self._is_parsed:
            return self._unchecked
        if study not in self.forecasts:
            folder, handed = self._parent / study, self._handed
            with _without_traceback():
                if handed and str(folder) in handed.folders:
                    config = handed.configs[handed.folders.index(str(folder))]
                else:
                    others = {key: value for key, value in self._overrides.items() if key not in ("name", "targets")}
                    config = resolve(
                        _compose(self._overrides if study == self.configured else others | {"study": study}),
                        online=True,
                    )
                self.forecasts[study] = forecast = (
                    self._unchecked if config is self.config else Forecast(config, self.rules, folder)
                )
                if not (handed and handed.is_checked) and (handed or not is_held(config.cache)):
                    remove_damaged_receipts(forecast.site)
                    _renew_stamp(forecast)
        return self.forecasts[study]

    def stamp(self, wildcards: Any) -> list[str]:
        """Return a file as old as Snakemake's records of the study's folder. It cannot vouch for older results."""
        path = _stamp(self.open(wildcards.study))
        return [str(path)] if path.is_file() else []

    def with_stamp(self, files: directives.Input) -> Callable[[Any], list[str]]:
        return lambda wildcards: [*files(wildcards), *self.stamp(wildcards)]

    def arguments(self, wildcards: Any, output: Any) -> str:
        return to_json(self.open(wildcards.study).job_at(output[0]).arguments)

    def command(self, wildcards: Any, output: Any) -> list[str]:
        return [str(PACKAGE / "dag" / "main.py"), _way_to_start(self.open(wildcards.study).job_at(output[0]))]

    def environment(self, wildcards: Any) -> str | None:
        return str(MAIN_ENVIRONMENT) if not self._handed or self._handed.main_environment else None

    def model_environment(self, wildcards: Any) -> str | None:
        subject = self.open(wildcards.study).subjects(
            {key: value for key, value in wildcards.items() if key == "model"}
        )[0]
        if not (packages := model_packages(subject)):
            return self.environment(wildcards)
        content = conda_environment(packages)
        if not (path := Path(".snakemake", "evalaware", f"{key_of(content)}.yaml")).is_file():
            write_atomically(path, content.encode())
        return str(path.absolute())

    def threads(self, wildcards: Any, rulename: str) -> int:
        """Snakemake holds BLAS and torch to this number. Arithmetic gets one; a model, its GPUs' share of the cores."""
        job = self._job(wildcards, rulename)
        if not job.demand.weights_gb:
            return 1
        if (cluster := job.forecast.config.cluster).is_slurm:
            return cluster.cpus
        gpus = _request(job, 1).gpus
        return max(1, self.cores() * gpus // len(job.forecast.machine.gpus)) if gpus else self.cores()

    @property
    def resources(self) -> dict[str, Any]:
        cluster = self.config.cluster

        def asked(pick: Callable[[Request], Any]) -> Callable[..., Any]:
            return lambda wildcards, attempt, rulename: pick(_request(self._job(wildcards, rulename), attempt))

        given = {
            "gpu": asked(lambda own: own.gpus),
            "mem_mb": asked(lambda own: own.memory_mb),
            "runtime": asked(lambda own: own.minutes),
            "attempt": lambda wildcards, attempt: attempt,
            "callers": lambda wildcards, rulename: int("_by_api" in rulename),
            "nodes": 1,
            "slurm_account": cluster.account,
            "slurm_partition": cluster.partition,
            "gpu_model": cluster.gpu_model and asked(lambda own: cluster.gpu_model if own.gpus else None),
        }
        if cluster.gpu_partition:
            given["slurm_partition"] = asked(lambda own: cluster.gpu_partition if own.gpus else cluster.partition)
        return {name: value for name, value in given.items() if value is not None}

    # When jobs begin and end.

    def start(self) -> None:
        forecasts = list(self.forecasts.values())
        with _without_traceback():
            for forecast in forecasts:
                if not self._handed:
                    self._lock = self._lock or hold_cache(forecast.config.cache)
                prepare_to_run(forecast)
                write_atomically(forecast.site.folder / PRIVATE / "stamp", _read(_stamp(forecast)))
        if LAUNCHER in os.environ:
            _join_launcher(forecasts[0].site.folder / SNAKEMAKE_LOG)
        # Cluster jobs read the Snakefile again, and must find the same studies.
        main_environment = not self._handed or self._handed.main_environment
        folders = sorted(forecasts, key=lambda own: own.shown_folder.name != self.configured)
        folders = folders if self.configured in self.forecasts else [self._unchecked, *folders]
        handover = Handover(
            [own.config for own in folders],
            [str(own.shown_folder) for own in folders],
            main_environment,
            is_checked=True,
        )
        os.environ |= handover.saved(forecasts[0].site.folder / PRIVATE / "config.json", self._overrides)
        self._followers = [process for own in forecasts if (process := live.start(own.config))]
        warm.start(
            for_models=any(
                job.demand.weights_gb for own in forecasts for job in own.to_run if _way_to_start(job) != warm.COLD
            )
        )

    def finish(self, *, failed: bool) -> None:
        for process in self._followers:
            live.stop(process, failed=failed)
        for forecast in self.forecasts.values():
            finish_folder(forecast, failed=failed)
            if LAUNCHER not in os.environ:
                conclude(forecast.config, failed=failed)

    def _job(self, wildcards: Any, rulename: str) -> PlannedJob:
        """A workflow that uses ours as a module may have put something before or after each rule's name."""
        study, *values = wildcards
        return self.open(study).job("/".join([self._own_name(rulename), *values]))

    @cache  # noqa: B019
    def _own_name(self, rulename: str) -> str:
        pieces = (rulename[start:stop] for start in range(len(rulename)) for stop in range(len(rulename), start, -1))
        return next(name for name in sorted(pieces, key=len, reverse=True) if has_rule(self.rules, name))


def _request(job: PlannedJob, attempt: int) -> Request:
    forecast = job.forecast
    if Records(forecast.site.folder).lasting_failure(job.name, attempt):  # it will only repeat its message
        return request(forecast.config, forecast.machine, Demand())
    return request(forecast.config, forecast.machine, job.demand, attempt)


def _way_to_start(job: PlannedJob) -> str:
    """A job needs a process of its own on a compute node, on GPUs, and for packages of its own."""
    forecast, demand, model = job.forecast, job.demand, job.members[0].model
    is_elsewhere = forecast.config.cluster.is_slurm and not job.builder.writes_results
    on_gpus = demand.weights_gb and (forecast.machine.gpus or forecast.config.runtime.device not in CPU_DEVICES)
    if is_elsewhere or on_gpus or (model and model.packages) or demand.minutes > LONGEST_FORKED_MINUTES:
        return warm.COLD
    is_shared = model and job.builder.loads_model and not model.tunings and 0 < demand.weights_gb < LARGEST_SHARED_GB
    return warm.WITH_MODEL if is_shared else warm.WARM


def _stamp(forecast: Forecast) -> Path:
    return Path(".snakemake", "evalaware", key_of(str(forecast.shown_folder)))


def _renew_stamp(forecast: Forecast) -> None:
    """Snakemake keeps its records in the working folder, so they are void if the study last ran from another."""
    if not (ours := _read(_stamp(forecast))) or ours != _read(forecast.site.folder / PRIVATE / "stamp"):
        write_atomically(_stamp(forecast), uuid.uuid4().hex.encode())


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _compose(overrides: dict[str, str]) -> StudyConfig:
    return compose([f"{key}={value}" for key, value in overrides.items()])


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        if (handed := HANDED_IN_THIS_PROCESS.get()) and handed.receive:
            raise
        sys.exit(f"{REFUSAL}{cause_of(error)}")


def _join_launcher(log: Path) -> None:
    """Send Snakemake's messages to the study's log, and stop when the launcher dies, even by `kill -9`."""
    launcher, earlier = json.loads(os.environ[LAUNCHER])
    write_atomically(log, Path(earlier).read_bytes())
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), sys.stderr.fileno())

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
