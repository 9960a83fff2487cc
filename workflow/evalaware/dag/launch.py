"""Hands a resolved study to Snakemake, and follows the run."""

import json
import os
import re
import select
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from math import ceil
from pathlib import Path
from typing import BinaryIO

from evalaware.dag import slurm
from evalaware.dag.bars import progress_bars
from evalaware.dag.handover import AWKWARD, LAUNCHER, REFUSAL, Handover, folder_for_snakemake, linked
from evalaware.dag.machine import Machine
from evalaware.dag.monitor import Monitor
from evalaware.dag.outcome import conclude, failures
from evalaware.dag.records import SNAKEMAKE_LOG, Records
from evalaware.errors import UserError
from evalaware.paths import ROOT
from evalaware.store.lock import hold_cache
from evalaware.study.config import StudyConfig, resolve

LAST_LINES = 20
DRY_RUN = {"-n", "--dry-run", "--dryrun"}
DEPLOYMENT_OPTIONS = ("--sdm", "--software-deployment", "--deployment", "--use-conda")


def launch(config: StudyConfig, options: Sequence[str]) -> int:
    if config.cluster.is_slurm:
        slurm.check_installed()
        slurm.check_accepted(config.cluster)
    given, config = config, resolve(config, online=True)
    # Snakemake works in the current folder, as it does when it is started by hand, if it can write there.
    can_write = os.access(".", os.W_OK)
    workdir, folder = Path() if can_write else config.cache, folder_for_snakemake(given if can_write else config)
    handover = Handover([config], [str(folder)], any(option.startswith(DEPLOYMENT_OPTIONS) for option in options))
    leaves_no_trace = can_write and not DRY_RUN.isdisjoint(options) and not config.cache.exists()
    with (
        tempfile.TemporaryDirectory(prefix="evalaware-") as scratch,
        hold_cache(Path(scratch) if leaves_no_trace else config.cache) as lock,
    ):
        if config.cluster.is_slurm:
            slurm.cancel_orphans(config)
        early, variables = Path(scratch, "messages"), handover.saved(Path(scratch, "config.json"))
        command = snakemake_command(config, options)
        status, has_started = _run_snakemake(config, command, workdir, variables, early, lock)
        log = config.folder / SNAKEMAKE_LOG if has_started else early
        messages = log.read_text(encoding="utf-8", errors="replace") if log.is_file() else ""
    if has_started:
        if status and not failures(config):
            sys.stderr.writelines(messages.splitlines(keepends=True)[-LAST_LINES:])
        return conclude(config, failed=status != 0)
    if status and (refusal := re.search(f"^{REFUSAL}(.*)", messages, re.MULTILINE | re.DOTALL)):
        raise UserError(refusal[1].strip())
    if status and (cause := failures(config).get(config.name, "")).startswith("The disk"):
        raise UserError(cause)
    if status or options:  # a dry run, or an option that Snakemake refused
        sys.stderr.write(messages)
        return status
    print("Nothing to be done: every result is up to date.", file=sys.stderr)
    return conclude(config, failed=False, is_reported=True)


def snakemake_command(config: StudyConfig, options: Sequence[str]) -> list[str]:
    cluster, python, root, options = config.cluster, Path(sys.executable), ROOT, list(options)
    limits = ["callers=1"]
    if cluster.is_slurm:
        # Snakemake puts its own interpreter and Snakefile into a job's script without quoting them.
        if shlex.quote(str(python)) != str(python):
            python = linked(python.parents[1]) / python.parent.name / python.name
        root = linked(root) if AWKWARD.search(str(root)) else root
    else:
        machine = Machine.of(config)
        limits += [f"gpu={len(machine.gpus)}", f"mem_mb={ceil(1000 * machine.memory_gb)}"]
    if "--resources" in options:  # the user's own would replace ours, and here follow them
        options[(place := options.index("--resources") + 1) : place] = limits
    has_own_environments = any(model.packages for model in config.models) and shutil.which("conda")
    return [
        *(str(python), "-m", "snakemake", "--snakefile", str(root / "Snakefile")),
        *("--workflow-profile", str(root / "profiles" / "default")),
        *("--resources", *limits),
        *(["--software-deployment-method", "conda"] if has_own_environments else []),
        *(slurm.options(config) if cluster.is_slurm else ["--cores", "all"]),
        *(["--slurm-requeue"] if cluster.is_slurm and "--slurm-no-requeue" not in options else []),
        *("--retries", str(cluster.retries)),
        *options,
    ]


def _run_snakemake(
    config: StudyConfig, command: list[str], workdir: Path, variables: dict[str, str], early: Path, lock: BinaryIO
) -> tuple[int, bool]:
    """Return its exit status, and whether it began to run jobs. Until then its own messages go to `early`."""
    marker, is_shown = Records(config.folder).start_marker, sys.stdout.isatty()
    before = _modified(marker)
    with early.open("wb") as messages:
        # The cache stays locked for as long as either process lives.
        snakemake = subprocess.Popen(
            command,
            cwd=workdir,
            env=os.environ | variables | {LAUNCHER: json.dumps([os.getpid(), str(early)])},
            stdout=subprocess.PIPE if is_shown else None,
            stderr=messages,
            pass_fds=[lock.fileno()],
        )
    try:
        while snakemake.poll() is None and _modified(marker) == before:
            if not snakemake.stdout:
                time.sleep(0.05)
            elif select.select([snakemake.stdout], [], [], 0.05)[0] and _modified(marker) == before:
                os.write(sys.stdout.fileno(), os.read(snakemake.stdout.fileno(), 1 << 16))
        if has_started := _modified(marker) != before:
            with progress_bars(config.folder, snakemake.stdout) if snakemake.stdout else nullcontext():
                if config.cluster.is_slurm:
                    _follow(config, snakemake)
                snakemake.wait()
        elif snakemake.stdout:
            os.write(sys.stdout.fileno(), snakemake.stdout.read())
    except KeyboardInterrupt:
        with suppress(subprocess.TimeoutExpired):  # it was interrupted too, and is cancelling its jobs
            snakemake.wait(10)
        raise
    return snakemake.returncode, has_started


def _modified(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.is_file() else None


def _follow(config: StudyConfig, snakemake: subprocess.Popen[bytes]) -> None:
    """Print what the jobs' records say, since their output does not reach the terminal, and requeue preempted ones."""
    monitor, of_earlier_runs, done = Monitor(config.folder), slurm.preempted_jobs(config), 0
    states = {job.name: "" for job in monitor.jobs if job.is_to_run}
    while snakemake.poll() is None:
        with suppress(subprocess.TimeoutExpired):
            snakemake.wait(config.cluster.poll_seconds)
        for slurm_job in filter(slurm.requeue, slurm.preempted_jobs(config) - of_earlier_runs):
            print(f"Slurm job {slurm_job} was preempted, and is queued again.", flush=True)
        monitor.standings()
        for name, record in monitor.latest.items():
            if record.state not in ("done", states[name]) and record.slurm_job:
                print(f"{record.about} ({' '.join([record.state, record.cause]).strip()})", flush=True)
            states[name] = record.state
        if done < (done := list(states.values()).count("done")):
            print(f"  {done}/{len(states)} jobs done", flush=True)
