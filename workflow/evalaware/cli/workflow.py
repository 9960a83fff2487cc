"""What the Snakefile and the rules ask of a run."""

import json
import os
import shlex
import sys
from math import ceil
from pathlib import Path
from typing import Any

from snakemake.logging import logger

from evalaware.cli import slurm
from evalaware.cli.launch import LAUNCHER, RUN_FILE, freeze
from evalaware.cli.outcome import conclude
from evalaware.cli.watch import Watcher, stop_with
from evalaware.config.compose import compose
from evalaware.errors import UserError
from evalaware.plan.resources import Request
from evalaware.plan.run import Run, marker


class Workflow:
    """`evalaware run` hands over a frozen run. Under plain `snakemake`, the config holds overrides."""

    def __init__(self, snakemake: Any, config: dict[str, Any]) -> None:
        self._snakemake = snakemake
        self.is_plain = RUN_FILE not in os.environ
        if self.is_plain:
            try:
                self.run, self._lock = freeze(compose([f"{key}={_typed(value)}" for key, value in config.items()]))
            except (UserError, OSError) as error:
                sys.exit(f"Error: {error}")
            os.environ[RUN_FILE] = str(self.run.file)  # cluster jobs read the Snakefile again
        else:
            self.run = Run.load(Path(os.environ[RUN_FILE]))
        self.cluster = self.run.config.cluster
        self.offline = self.cluster.offline
        if self.cluster.is_slurm:
            slurm.quote_job_commands()
        if snakemake.is_main_process:
            self._set_limits()

    @property
    def command(self) -> str:
        """Snakemake fills in braces, so the interpreter's own are doubled."""
        python = shlex.quote(sys.executable).replace("{", "{{").replace("}", "}}")
        arguments = f"{self.run.file.name} {{wildcards.job:q}} {{resources.gpu}}"
        return f"{python} -m evalaware.stages {arguments} 2>&1 | tee -a {{log:q}}"

    @property
    def resources(self) -> dict[str, Any]:
        cluster = self.cluster
        resources = {
            "gpu": lambda wildcards, attempt: self._request(wildcards, attempt).gpus,
            "mem_mb": lambda wildcards, attempt: self._request(wildcards, attempt).memory_mb,
        }
        if not cluster.is_slurm:
            return resources
        return resources | {
            "runtime": lambda wildcards, attempt: self._request(wildcards, attempt).minutes,
            "nodes": 1,
            "slurm_account": lambda wildcards: cluster.account,
            "slurm_partition": lambda wildcards: self._on_gpu(wildcards, cluster.gpu_partition) or cluster.partition,
            "gpu_model": lambda wildcards: self._on_gpu(wildcards, cluster.gpu_model),
        }

    def threads(self, wildcards: Any) -> int:
        """Snakemake holds BLAS and torch to this number. Arithmetic gets one; a model, its GPUs' share of the cores."""
        if not self.run.job(wildcards.job).demand.weights_gb:
            return 1
        if self.cluster.is_slurm:
            return self.cluster.cpus
        gpus = self._request(wildcards).gpus
        return max(1, self._snakemake.cores * gpus // len(self.run.machine.gpus)) if gpus else self._snakemake.cores

    def needs(self, wildcards: Any) -> list[str]:
        return [marker(name) for name in self.run.job(wildcards.job).needs]

    def markers(self) -> list[str]:
        return [marker(job.name) for job in self.run.jobs]

    def start(self) -> None:
        self.run.start_marker.touch()
        logger.addHandler(Watcher(self.run))
        if LAUNCHER in os.environ:
            stop_with(int(os.environ[LAUNCHER]))

    def conclude(self, *, failed: bool) -> None:
        if self.is_plain:
            conclude(self.run, failed=failed)

    def _request(self, wildcards: Any, attempt: int = 1) -> Request:
        return self.run.request(self.run.job(wildcards.job), attempt)

    def _on_gpu(self, wildcards: Any, value: str | None) -> str | None:
        return value if self._request(wildcards).gpus else None

    def _set_limits(self) -> None:
        """Snakemake's own --resources comes first."""
        machine, limits = self.run.machine, {"callers": 1}
        if not self.cluster.is_slurm:
            limits |= {"gpu": len(machine.gpus), "mem_mb": ceil(1000 * machine.memory_gb)}
        for name, amount in limits.items():
            if name not in self._snakemake.global_resources:
                self._snakemake.register_resource(name, amount)


def _typed(value: Any) -> str:
    """A value that Snakemake has parsed, as Hydra would have been given it."""
    if isinstance(value, list):
        return f"[{','.join(map(_typed, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_typed(item)}" for key, item in value.items()) + "}"
    return value if isinstance(value, str) else json.dumps(value)
