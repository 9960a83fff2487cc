"""Freezes a run, hands it to Snakemake, and follows it."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from math import ceil
from pathlib import Path
from typing import BinaryIO

from evalaware.dag import slurm
from evalaware.dag.bars import progress_bars
from evalaware.dag.freezing import AWKWARD, folder_for_snakemake, freeze, linked
from evalaware.dag.outcome import conclude, failures
from evalaware.dag.plan import Plan
from evalaware.dag.records import SNAKEMAKE_LOG, Records
from evalaware.dag.run import LAUNCHER, RUN_FILE, Run
from evalaware.paths import ROOT
from evalaware.store.lock import hold_cache
from evalaware.study.registry import StudyConfig, resolve

LAST_LINES = 20
DEPLOYMENT_OPTIONS = ("--sdm", "--software-deployment", "--deployment", "--use-conda")


def launch(config: StudyConfig, options: Sequence[str]) -> int:
    if config.cluster.is_slurm:
        slurm.check_installed()
        slurm.check_accepted(config.cluster)
    given, config = config, resolve(config, online=True)
    # Snakemake works in the current folder, as it does when it is started by hand, if it can write there.
    can_write = os.access(".", os.W_OK)
    workdir, folder = Path() if can_write else config.cache, folder_for_snakemake(given if can_write else config)
    deploys = any(option.startswith(DEPLOYMENT_OPTIONS) for option in options)
    with hold_cache(config.cache) as lock:
        run = freeze(Plan(config), folder, main_environment=deploys)
        if not run.outdated and not options:
            print("Nothing to be done: every result is up to date.", file=sys.stderr)
            return conclude(run, failed=False)
        if config.cluster.is_slurm:
            slurm.cancel_orphans(run)
        run.start_marker.unlink(missing_ok=True)
        status = _run_snakemake(run, snakemake_command(run, options), workdir, lock)
        messages = (run.folder / SNAKEMAKE_LOG).read_text(encoding="utf-8", errors="replace").splitlines(keepends=True)
        if status and failures(run):
            return conclude(run, failed=True)
        if not run.start_marker.exists():  # a dry run, or an option that Snakemake refused
            sys.stderr.writelines(messages)
            return status
        sys.stderr.writelines(messages[-LAST_LINES:] if status else [])
        return conclude(run, failed=status != 0)


def snakemake_command(run: Run, options: Sequence[str]) -> list[str]:
    cluster, python, root, options = run.config.cluster, Path(sys.executable), ROOT, list(options)
    limits = ["callers=1"]
    if cluster.is_slurm:
        # Snakemake puts its own interpreter and Snakefile into a job's script without quoting them.
        python = (
            python
            if shlex.quote(str(python)) == str(python)
            else linked(python.parents[1]) / python.parent.name / python.name
        )
        root = linked(root) if AWKWARD.search(str(root)) else root
    else:
        limits += [f"gpu={len(run.machine.gpus)}", f"mem_mb={ceil(1000 * run.machine.memory_gb)}"]
    if "--resources" in options:  # the user's own would replace ours, and here follow them
        options[(place := options.index("--resources") + 1) : place] = limits
    has_own_environments = any(job.packages for job in run.jobs.values()) and shutil.which("conda")
    return [
        *(str(python), "-m", "snakemake", "--snakefile", str(root / "Snakefile")),
        *("--workflow-profile", str(root / "profiles" / "default")),
        *("--resources", *limits),
        *(["--software-deployment-method", "conda"] if has_own_environments else []),
        *(slurm.options(run) if cluster.is_slurm else ["--cores", "all"]),
        *["--slurm-requeue"] * (cluster.is_slurm and "--slurm-no-requeue" not in options),
        *("--retries", str(cluster.retries)),
        *options,
    ]


def _run_snakemake(run: Run, command: list[str], workdir: Path, lock: BinaryIO) -> int:
    """Jobs write to the terminal, and Snakemake's own messages go to a log."""
    (log := run.folder / SNAKEMAKE_LOG).parent.mkdir(exist_ok=True)
    variables = {RUN_FILE: str(frozen := run.save()), LAUNCHER: str(os.getpid())}
    with log.open("wb") as messages:
        # The cache stays locked for as long as either process lives.
        snakemake = subprocess.Popen(
            command,
            cwd=workdir,
            env=os.environ | variables,
            stdout=subprocess.PIPE if sys.stdout.isatty() else None,
            stderr=messages,
            pass_fds=[lock.fileno()],
        )
    try:
        with progress_bars(run, snakemake.stdout) if snakemake.stdout else nullcontext():
            if run.config.cluster.is_slurm:
                _follow(run, snakemake)
            snakemake.wait()
    except KeyboardInterrupt:
        with suppress(subprocess.TimeoutExpired):  # it was interrupted too, and is cancelling its jobs
            snakemake.wait(10)
        raise
    finally:
        frozen.unlink(missing_ok=True)
    return snakemake.returncode


def _follow(run: Run, snakemake: subprocess.Popen[bytes]) -> None:
    """Print what the jobs' records say, since their output does not reach the terminal, and requeue preempted ones."""
    records, states, done = Records(run), dict.fromkeys((job.name for job in run.outdated), ""), 0
    of_earlier_runs = slurm.preempted_jobs(run)
    while snakemake.poll() is None:
        with suppress(subprocess.TimeoutExpired):
            snakemake.wait(run.config.cluster.poll_seconds)
        for slurm_job in filter(slurm.requeue, slurm.preempted_jobs(run) - of_earlier_runs):
            print(f"Slurm job {slurm_job} was preempted, and is queued again.", flush=True)
        for job in (run.jobs[name] for name, state in states.items() if state != "done"):
            if (record := records.since_the_start(job)) and record.state != states[job.name]:
                states[job.name] = record.state
                if record.state != "done" and record.slurm_job:
                    print(f"{job.about} ({' '.join([record.state, record.cause]).strip()})", flush=True)
        if done < (done := list(states.values()).count("done")):
            print(f"  {done}/{len(states)} jobs done", flush=True)
