"""What a run on Slurm needs beyond Snakemake's plugin: checks before it starts, and the causes of lost jobs."""

import getpass
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from shlex import quote

from platformdirs import user_cache_path

from evalaware.config.cluster import Cluster
from evalaware.config.schema import Config
from evalaware.dag.machine import Machine
from evalaware.dag.resources import gpus_needed
from evalaware.errors import UserError
from evalaware.paths import PROFILES
from evalaware.store.files import drafting
from evalaware.store.keys import key_of
from evalaware.study.config import StudyConfig

LASTING_REFUSALS = r"invalid (partition|account|generic resource)|node configuration is not available"
CURES = {
    "TIMEOUT": "Raise cluster.max_minutes, or lower cluster.read_tflops and cluster.generate_tflops.",
    "OUT_OF_MEMORY": "Raise cluster.retries or cluster.node_memory_gb.",
    "FAILED": "Its output is under .snakemake/slurm_logs.",
}


def check_installed() -> None:
    if not shutil.which("sbatch"):
        raise UserError("cluster=slurm needs sbatch, which is not on PATH. Use a login node, or add cluster=local.")
    if (queue := _ask("squeue", "--user", getpass.getuser())).returncode:
        cause = queue.stderr.strip().rpartition("\n")[2]
        raise UserError(f"Slurm does not answer ({cause}). Use a login node, or add cluster=local.")


def check_accepted(cluster: Cluster) -> None:
    """Ask Slurm whether it would take a job with the account, each partition and the GPU, without submitting one."""
    asked = [[f"--partition={partition}"] for partition in {cluster.partition, cluster.gpu_partition} - {None}]
    if cluster.gpu_model and cluster.gpus_per_node:
        partition = cluster.gpu_partition or cluster.partition
        asked.append([f"--gpus={cluster.gpu_model}:1", *([f"--partition={partition}"] if partition else [])])
    for options in asked:
        account = [f"--account={cluster.account}"] if cluster.account else []
        trial = _ask("sbatch", "--test-only", *options, *account, "--time=1", "--wrap=true")
        # A site may refuse so small a job for reasons that would not apply to ours.
        if trial.returncode and re.search(LASTING_REFUSALS, trial.stderr, re.IGNORECASE):
            raise UserError(
                f"Slurm refused a job with {' '.join(options)}: {' '.join(trial.stderr.split())}. "
                "Check the settings under `cluster`."
            )


def variables_that_keep(conf: str) -> dict[str, str]:
    """Return what lets Slurm's commands find their configuration, where they need SLURM_CONF.

    The plugin drops that variable when it starts inside a job, and again for each job's own `srun`.
    """
    if not (srun := shutil.which("srun")):
        return {"SLURM_CONF": conf}
    script = f'#!/bin/sh\n[ -r {quote(conf)} ] && export SLURM_CONF={quote(conf)}\nexec {quote(srun)} "$@"\n'
    folder = user_cache_path("evalaware") / f"slurm-{key_of(script)}"
    with drafting(folder / "srun") as draft:
        draft.write_text(script, encoding="utf-8")
        draft.chmod(0o755)
    return {"SLURM_CONF": conf, "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


def check_fits(config: Config) -> None:
    # Jobs' logs and scripts lie under the current folder. Slurm reads % and \ as a pattern, and ' ends a quote.
    if awkward := set(str(Path.cwd())) & set("%\\'\n"):
        raise UserError(f"Slurm cannot work in {Path.cwd()}, which holds {min(awkward)!r}. Start from another folder.")
    available = len(Machine.of(config).gpus)
    for model in config.models:
        if 0 < available < (needed := gpus_needed(config, model.size_gb)):
            raise UserError(
                f"{model.name} needs {needed} GPUs of {config.cluster.gpu_memory_gb:g} GB, and a node has {available}. "
                "Set cluster.gpus_per_node and cluster.gpu_memory_gb, or leave the model out."
            )


def cancel_orphans(config: StudyConfig) -> None:
    """Cancel this study's jobs. Whoever holds the cache knows that they are left over from a run that was killed."""
    if orphans := _jobs_of(config):
        print(f"Cancelling {len(orphans)} jobs of a run that was killed.", file=sys.stderr)
        _ask("scancel", *orphans)


def preempted_jobs(config: StudyConfig) -> set[str]:
    """Return those that Slurm has ended and not queued again. The plugin would wait for them for ever."""
    return set(_jobs_of(config, "--states=PREEMPTED"))


def requeue(slurm_job: str) -> bool:
    return _ask("scontrol", "requeue", slurm_job).returncode == 0


def options(config: StudyConfig) -> list[str]:
    cluster = config.cluster
    # Without accounting, the plugin would wait for ever for sacct to list a job.
    has_accounting = shutil.which("sacct") and _ask("sacct", "--noheader", "--allocations").returncode == 0
    return [
        *("--profile", str(PROFILES / "slurm")),
        *("--jobs", str(cluster.max_jobs)),
        *("--slurm-jobname-prefix", _job_name(config)),
        *("--slurm-status-command", "sacct" if has_accounting else "squeue"),
        *("--slurm-init-seconds-before-status-checks", str(cluster.poll_seconds)),
        *("--seconds-between-status-checks", str(cluster.poll_seconds)),
    ]


def ending(name: str, slurm_job: str) -> str | None:
    """Return how Slurm says that a job ended, for one that had no chance to record its own failure."""
    queries = [["squeue", "--states=all", "--format=%T"], ["sacct", "--allocations", "--format=State%30"]]
    for query in (query for query in queries if shutil.which(query[0])):
        if state := _ask(*query, "--noheader", f"--jobs={slurm_job}").stdout.split():
            return f"Slurm ended {name} with status {state[0]}. {CURES.get(state[0], '')}".strip()
    return None


def _jobs_of(config: StudyConfig, *selection: str) -> list[str]:
    queue = _ask("squeue", "--user", getpass.getuser(), "--noheader", "--format=%i %j", *selection).stdout
    return [line.partition(" ")[0] for line in queue.splitlines() if _job_name(config) in line]


def _job_name(config: StudyConfig) -> str:
    return f"evalaware-{key_of(str(config.folder))[:10]}"


def _ask(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, check=False)
