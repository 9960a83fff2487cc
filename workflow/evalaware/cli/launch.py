"""Freezes a run and hands it to Snakemake."""

import os
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import BinaryIO

from evalaware.cli import slurm
from evalaware.cli.outcome import conclude
from evalaware.config.schema import Config
from evalaware.errors import UserError
from evalaware.judges.scoring import check_ready
from evalaware.paths import PROFILES, ROOT
from evalaware.plan.resolve import Resolver
from evalaware.plan.run import Run
from evalaware.plan.study import goals
from evalaware.plan.task import reachable
from evalaware.store.lock import hold_cache

# Snakemake would pass --config to cluster jobs through a shell. The environment reaches them untouched.
RUN_FILE, LAUNCHER = "EVALAWARE_RUN_FILE", "EVALAWARE_LAUNCHER"
LAST_LINES = 20


def launch(config: Config, snakemake_options: Sequence[str]) -> int:
    run, lock = freeze(config)
    with lock:
        if not run.jobs:
            print("Nothing to be done: every result is in the cache.", file=sys.stderr)
            if not snakemake_options:
                return conclude(run, failed=False)
        status, messages = _run_snakemake(run, snakemake_options, lock)
        if not run.start_marker.exists():  # a dry run, or an option that Snakemake refused
            sys.stderr.writelines(messages)
            return status
        if status and not run.failures():
            sys.stderr.writelines(deque(messages, LAST_LINES))
        return conclude(run, failed=status != 0)


def freeze(config: Config) -> tuple[Run, BinaryIO]:
    """Resolve, wait for the cache, and write down what is still to do. Keep the lock until the run ends."""
    if config.cluster.is_slurm:
        slurm.check_installed()
    config = Resolver(config, online=True).resolve()
    if config.cluster.is_slurm:
        slurm.check_fits(config)
    lock = hold_cache(config.cache)
    _check_judges(config)
    run = Run.plan(config)
    if config.cluster.is_slurm:
        slurm.cancel_orphans(run)
    shutil.rmtree(run.folder, ignore_errors=True)
    run.save()
    return run, lock


def snakemake_command(run: Run, options: Sequence[str]) -> list[str]:
    cluster = run.config.cluster
    return [
        *(sys.executable, "-m", "snakemake"),
        *("--snakefile", str(ROOT / "Snakefile")),
        *("--profile", str(PROFILES / cluster.executor)),
        *("--retries", str(cluster.retries)),
        *(slurm.options(cluster) if cluster.is_slurm else []),
        *options,
    ]


def _check_judges(config: Config) -> None:
    pending = reachable(goals(config), config.cache)
    if (calls := sum(task.cost.judge_calls for task in pending)) > config.judge_budget:
        raise UserError(
            f"This run may need {calls:,} judge calls, and judge_budget is {config.judge_budget:,}. "
            "Raise the budget, or make the study smaller."
        )
    called = (task.where.get(role) for task in pending for role in ("judge", "proposer"))
    for judge in {judge.model_dump_json(): judge for judge in called if judge}.values():
        check_ready(judge)


def _run_snakemake(run: Run, options: Sequence[str], lock: BinaryIO) -> tuple[int, list[str]]:
    """Jobs write to the terminal, and Snakemake's own messages go to a log."""
    run.logs.mkdir(exist_ok=True)
    log = run.logs / "snakemake.log"
    with log.open("wb") as messages:
        snakemake = subprocess.Popen(
            snakemake_command(run, options),
            cwd=run.folder,
            env=os.environ | {RUN_FILE: str(run.file), LAUNCHER: str(os.getpid())},
            stderr=messages,
            pass_fds=[lock.fileno()],  # the cache stays locked for as long as either process lives
        )
    try:
        snakemake.wait()
    except KeyboardInterrupt:
        with suppress(subprocess.TimeoutExpired):  # it was interrupted too, and is cancelling its jobs
            snakemake.wait(10)
        raise
    return snakemake.returncode, log.read_text(encoding="utf-8", errors="replace").splitlines(keepends=True)
