"""What a run on Slurm needs beyond Snakemake's plugin."""

import getpass
import shlex
import shutil
import subprocess
import sys
from typing import Any

from evalaware.config.cluster import Cluster
from evalaware.config.schema import Config
from evalaware.errors import UserError
from evalaware.plan.machine import Machine
from evalaware.plan.resources import gpus_needed
from evalaware.plan.run import Run


def check_installed() -> None:
    if not shutil.which("sbatch"):
        raise UserError("cluster=slurm needs sbatch, which is not on PATH. Use a login node, or add cluster=local.")
    if (queue := _ask("squeue", "--user", getpass.getuser())).returncode:
        cause = queue.stderr.strip().rpartition("\n")[2]
        raise UserError(f"Slurm does not answer ({cause}). Use a login node, or add cluster=local.")


def check_fits(config: Config) -> None:
    # Slurm reads % and \ in the path of a job's log as a pattern.
    if awkward := set(config.output) & set("%\\\n"):
        raise UserError(f"Slurm cannot write under {config.output}, which holds {min(awkward)!r}. Set another output.")
    available = len(Machine.of(config).gpus)
    for model in config.models:
        if 0 < available < (needed := gpus_needed(config, model.size_gb)):
            raise UserError(
                f"{model.name} needs {needed} GPUs of {config.cluster.gpu_memory_gb:g} GB, and a node has {available}. "
                "Set cluster.gpus_per_node and cluster.gpu_memory_gb, or leave the model out."
            )


def cancel_orphans(run: Run) -> None:
    """Whoever holds the cache knows that jobs in the run's folder are left over from a run that was killed."""
    queue = _ask("squeue", "--user", getpass.getuser(), "--noheader", "--format=%i %Z").stdout
    folders = dict(line.partition(" ")[::2] for line in queue.splitlines())
    if orphans := [job for job, folder in folders.items() if folder == str(run.folder)]:
        print(f"Cancelling {len(orphans)} jobs of a run that was killed.", file=sys.stderr)
        _ask("scancel", *orphans)


def options(cluster: Cluster) -> list[str]:
    # Without accounting, the plugin would wait for ever for sacct to list a job.
    has_accounting = shutil.which("sacct") and _ask("sacct", "--noheader", "--allocations").returncode == 0
    return [
        *("--jobs", str(cluster.max_jobs)),
        *("--slurm-status-command", "sacct" if has_accounting else "squeue"),
        *("--slurm-init-seconds-before-status-checks", str(cluster.poll_seconds)),
        *("--seconds-between-status-checks", str(cluster.poll_seconds)),
    ]


def quote_job_commands() -> None:
    """Snakemake puts paths into a job's script by `repr`, and its interpreter bare. Make both fit for a shell."""
    from snakemake_interface_executor_plugins import utils
    from snakemake_interface_executor_plugins.executors.real import RealExecutor

    format_value, format_job = utils.format_cli_value, RealExecutor.format_job_exec

    def quoted_value(value: Any, quote: bool = False, base64_encode: bool = False) -> str:
        is_path = isinstance(value, str) and value.startswith("/") and not base64_encode
        return shlex.quote(value) if is_path else format_value(value, quote, base64_encode)

    def quoted_job(executor: Any, job: Any) -> str:
        return format_job(executor, job).replace(f"{sys.executable} -m", f"{shlex.quote(sys.executable)} -m", 1)

    utils.format_cli_value, RealExecutor.format_job_exec = quoted_value, quoted_job


def _ask(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, check=False)
