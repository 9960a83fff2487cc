"""Runs one job's tasks, passing over those that are already built."""

import errno
import shutil
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from filelock import FileLock

from evalaware.config.schema import Config
from evalaware.errors import UserError
from evalaware.plan.run import Run
from evalaware.plan.study import goals
from evalaware.plan.task import KINDS, Task, reachable
from evalaware.progress import Progress
from evalaware.stages.work import Work
from evalaware.store.artifact import Artifact

SCRATCH = "partial"


def run_job(run: Run, name: str) -> int:
    job = run.job(name)
    tasks = {task.key: task for task in reachable(goals(run.config))}
    print(f"{job.model or run.config.name}: {', '.join(job.kinds).replace('_', ' ')}", file=sys.stderr)
    try:
        build(run.config, [tasks[key] for key in job.tasks], f"{job.model or run.config.name} {job.rule}")
    except Exception as error:
        cause = explain(error, run.config)
        print(f"Error in {job.name}: {cause}", file=sys.stderr)
        run.record_failure(job, cause)
        return 1
    return 0


def build(config: Config, tasks: Sequence[Task], label: str = "") -> None:
    opened: dict[str, Artifact] = {}
    progress = Progress(label, len(tasks))
    for task in tasks:
        work = Work(task, config, opened)
        work.out.folder.mkdir(parents=True, exist_ok=True)
        # A job of a run that was killed may still be at this task.
        with FileLock(work.out.folder / ".lock"):
            if not work.out.is_built():
                if "environment" in task.inputs:
                    _enter(work.input("environment"))
                getattr(import_module(f"evalaware.stages.{KINDS[task.kind].rule}"), task.kind)(work)
                work.out.seal(kind=task.kind)
                shutil.rmtree(work.out.folder / SCRATCH, ignore_errors=True)
        progress.advance()


def explain(error: Exception, config: Config) -> str:
    """The cause in a sentence. Only a fault of ours gets a traceback."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"The disk is full ({error.strerror}). Free space under {config.output} and run again; finished work is kept."
    traceback.print_exception(error)
    return f"{type(error).__name__}: {error}"


def _enter(environment: Artifact) -> None:
    """Put a model's own packages first, before its stage imports transformers."""
    if (packages := str(environment.folder / "packages")) not in sys.path:
        sys.path.insert(0, packages)
