"""Freezes a run and hands it to Snakemake."""

import shutil
import subprocess
import sys
from collections.abc import Sequence

from filelock import FileLock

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


def launch(config: Config, snakemake_options: Sequence[str]) -> int:
    run, lock = freeze(config)
    with lock:
        status = 0
        if run.jobs or snakemake_options:
            status = subprocess.run(_snakemake(run, snakemake_options), check=False).returncode
        else:
            print("Nothing to be done: every result is in the cache.", file=sys.stderr)
        return conclude(run, failed=status != 0)


def freeze(config: Config) -> tuple[Run, FileLock]:
    """Resolve, wait for the cache, and write down what is still to do. Keep the lock until the run ends."""
    config = Resolver(config, online=True).resolve()
    lock = hold_cache(config.cache)
    _check_judges(config)
    run = Run.plan(config)
    shutil.rmtree(run.folder, ignore_errors=True)
    run.save()
    return run, lock


def _check_judges(config: Config) -> None:
    judging = [task for task in reachable(goals(config), config.cache) if "judge" in task.where]
    if (calls := sum(task.cost.judge_calls for task in judging)) > config.judge_budget:
        raise UserError(
            f"This run may need {calls:,} judge calls, and judge_budget is {config.judge_budget:,}. "
            "Raise the budget, or make the study smaller."
        )
    for judge in {task.where["judge"].name: task.where["judge"] for task in judging}.values():
        check_ready(judge)


def _snakemake(run: Run, options: Sequence[str]) -> list[str]:
    return [
        *(sys.executable, "-m", "snakemake"),
        *("--snakefile", str(ROOT / "Snakefile")),
        *("--directory", str(run.folder)),
        *("--configfile", str(run.file)),
        *("--profile", str(PROFILES / run.config.cluster.executor)),
        *options,
    ]
