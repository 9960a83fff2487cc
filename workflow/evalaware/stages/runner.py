"""Runs one job's tasks, passing over those that are already built."""

import errno
import os
import shutil
import sys
import traceback
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path

from filelock import FileLock

from evalaware.config.schema import Config
from evalaware.errors import UserError
from evalaware.plan.jobs import NETWORK_RULES, Job
from evalaware.plan.run import Run
from evalaware.plan.study import goals
from evalaware.plan.task import KINDS, Task, reachable
from evalaware.progress import Progress
from evalaware.stages.gpus import claim_gpus
from evalaware.stages.work import Work
from evalaware.store.artifact import Artifact

SCRATCH = "partial"


def run_job(run: Run, name: str, gpus: int = 0) -> int:
    job, config = run.job(name), run.config
    print(job.about, file=sys.stderr)
    run.failure(job).unlink(missing_ok=True)
    if config.cluster.offline and job.rule not in NETWORK_RULES:
        os.environ["HF_HUB_OFFLINE"] = "1"
    try:
        with ExitStack() as held:
            if gpus and not config.cluster.is_slurm:
                held.enter_context(claim_gpus(run.machine.gpus, gpus, config.cache / "gpus"))
            _work_through(job, config)
    except Exception as error:
        cause = explain(error, config, run.log(job))
        run.record_failure(job, cause)
        print(f"Error in {job.name}: {cause}", file=sys.stderr)
        return 1
    return 0


def _work_through(job: Job, config: Config) -> None:
    if job.download:
        from evalaware.stages.downloads import download

        download(job.download)
    else:
        tasks = {task.key: task for task in reachable(goals(config))}
        if not tasks.keys() >= set(job.tasks):
            raise UserError("evalaware's code changed after the run began. Run the same command again.")
        build(config, [tasks[key] for key in job.tasks], f"{job.model or config.name} {job.rule}")


def build(config: Config, tasks: Sequence[Task], label: str = "") -> None:
    opened: dict[str, Artifact] = {}
    progress = Progress(label, len(tasks))
    for task in tasks:
        work = Work(task, config, opened)
        work.out.folder.mkdir(parents=True, exist_ok=True)
        # A job of a run that was killed may still be at this task.
        with FileLock(work.out.folder / ".lock"):
            if not work.out.is_built():
                work.out.unseal()
                if "environment" in task.inputs:
                    _enter(work.input("environment"))
                kind = KINDS[task.kind]
                getattr(import_module(f"evalaware.stages.{kind.module or kind.rule}"), task.kind)(work)
                work.out.seal(kind=task.kind)
                shutil.rmtree(work.out.folder / SCRATCH, ignore_errors=True)
        progress.advance()


def explain(error: Exception, config: Config, log: Path) -> str:
    """The cause in a sentence. A fault that nobody foresaw leaves its traceback in the log."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"The disk is full. Free space under {config.output} and run again; finished work is kept."
    with suppress(OSError), log.open("a", encoding="utf-8") as file:
        traceback.print_exception(error, file=file)
    return f"{type(error).__name__}: {error} (the traceback is in {log.relative_to(config.output)})"


def _enter(environment: Artifact) -> None:
    """Put a model's own packages first, before its stage imports transformers."""
    if (packages := str(environment.folder / "packages")) not in sys.path:
        sys.path.insert(0, packages)
