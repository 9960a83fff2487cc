"""What Snakemake asks about each job: its command, software environment, threads and resources."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evalaware.dag import warm
from evalaware.dag.arguments import to_json
from evalaware.dag.forecast import PlannedJob, has_rule
from evalaware.dag.records import Records
from evalaware.dag.resources import Demand, Request, request
from evalaware.dag.snakefile import Studies
from evalaware.dag.stamp import OUR_FILES
from evalaware.paths import MAIN_ENVIRONMENT, PACKAGE
from evalaware.steps.software import conda_environment, model_packages
from evalaware.store.files import write_atomically
from evalaware.store.keys import key_of

LONGEST_FORKED_MINUTES = 10  # Snakemake's benchmark of a fork does not see its memory
LARGEST_SHARED_GB = 1  # of a model that the warm process keeps, beside what jobs are allowed
CPU_DEVICES = ("auto", "cpu")


@dataclass(repr=False)
class Call:
    """Snakemake's own report shows a job's params, and must not show the paths, servers and texts in these."""

    command: list[str]
    arguments: str

    def __repr__(self) -> str:
        return "…"


class Scheduling:
    def __init__(self, studies: Studies, cores: Callable[[], int]) -> None:
        self._studies, self._cores, self._own_names = studies, cores, dict[str, str]()

    def call(self, wildcards: Any, output: Any) -> Call:
        job = self._studies.open(wildcards.study).job_at(output[0])
        return Call([str(PACKAGE / "dag" / "main.py"), way_to_start(job)], to_json(job.arguments))

    def environment(self, wildcards: Any) -> str | None:
        return str(MAIN_ENVIRONMENT) if self._studies.has_main_environment else None

    def model_environment(self, wildcards: Any) -> str | None:
        model = {key: value for key, value in wildcards.items() if key == "model"}
        if not (packages := model_packages(self._studies.open(wildcards.study).subjects(model)[0])):
            return self.environment(wildcards)
        content = conda_environment(packages)
        if not (path := OUR_FILES / f"{key_of(content)}.yaml").is_file():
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
        return max(1, self._cores() * gpus // len(job.forecast.machine.gpus)) if gpus else self._cores()

    @property
    def resources(self) -> dict[str, Any]:
        cluster = self._studies.config.cluster

        def asked(pick: Callable[[Request], Any]) -> Callable[..., Any]:
            return lambda wildcards, attempt, rulename: pick(_request(self._job(wildcards, rulename), attempt))

        given: dict[str, Any] = {
            "gpu": asked(lambda own: own.gpus),
            "mem_mb": asked(lambda own: own.memory_mb),
            "runtime": asked(lambda own: own.minutes),
            "attempt": lambda wildcards, attempt: attempt,
            "callers": lambda wildcards, rulename: int("_by_api" in rulename),
            "nodes": 1,
            "slurm_account": cluster.account,
            "slurm_partition": cluster.partition,
        }
        # The plugin refuses a hyphen, which Slurm allows, so such GPUs are asked for in sbatch's own words.
        if cluster.is_slurm and "-" in (cluster.gpu_model or ""):
            given["gpu"] = 0
            given["slurm_extra"] = asked(lambda own: f"-G {cluster.gpu_model}:{own.gpus}" if own.gpus else None)
        elif cluster.gpu_model:
            given["gpu_model"] = asked(lambda own: cluster.gpu_model if own.gpus else None)
        if cluster.gpu_partition:
            given["slurm_partition"] = asked(lambda own: cluster.gpu_partition if own.gpus else cluster.partition)
        return {name: value for name, value in given.items() if value is not None}

    def _job(self, wildcards: Any, rulename: str) -> PlannedJob:
        """A workflow that uses ours as a module may have put something before or after each rule's name."""
        if rulename not in self._own_names:
            ends = range(len(rulename) + 1)
            pieces = sorted((rulename[start:stop] for start in ends for stop in ends[start + 1 :]), key=len)
            self._own_names[rulename] = next(name for name in reversed(pieces) if has_rule(self._studies.rules, name))
        study, *values = wildcards
        return self._studies.open(study).job("/".join([self._own_names[rulename], *values]))


def way_to_start(job: PlannedJob) -> str:
    """A job needs a process of its own on a compute node, on GPUs, and for packages of its own."""
    forecast, demand, model = job.forecast, job.demand, job.members[0].model
    is_elsewhere = forecast.config.cluster.is_slurm and not job.builder.writes_results
    on_gpus = demand.weights_gb and (forecast.machine.gpus or forecast.config.runtime.device not in CPU_DEVICES)
    if is_elsewhere or on_gpus or (model and model.packages) or demand.minutes > LONGEST_FORKED_MINUTES:
        return warm.COLD
    is_shared = model and job.builder.loads_model and not model.tunings and 0 < demand.weights_gb < LARGEST_SHARED_GB
    return warm.WITH_MODEL if is_shared else warm.WARM


def _request(job: PlannedJob, attempt: int) -> Request:
    forecast = job.forecast
    if Records(forecast.site.folder).lasting_failure(job.name, attempt):  # it will only repeat its message
        return request(forecast.config, forecast.machine, Demand())
    return request(forecast.config, forecast.machine, job.demand, attempt)
