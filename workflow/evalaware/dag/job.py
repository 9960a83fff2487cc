"""Runs one job's tasks, passing over those that the cache holds."""

import os
import shutil
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext, suppress
from typing import Any

from filelock import FileLock

from evalaware.dag.gpus import claim_gpus, insisting_on_gpus
from evalaware.dag.heartbeat import beating
from evalaware.dag.records import Records
from evalaware.dag.resources import duration
from evalaware.dag.run import Job, Run
from evalaware.errors import UserError, disk_is_full, is_disk_full, is_out_of_memory
from evalaware.progress import Progress
from evalaware.report.provenance import MODEL_LIBRARIES, installed_versions
from evalaware.steps.migrations import lacks_scores
from evalaware.steps.software import are_installed, downloads, import_own_packages, install_packages, runs_a_model
from evalaware.steps.task import Task, reachable
from evalaware.steps.work import Work
from evalaware.store.artifact import MANIFEST
from evalaware.store.files import write_atomically, write_json
from evalaware.study.registry import study_of
from evalaware.study.results import table_task

# With `cluster.offline`, these and the jobs that call an API run on the login node, and only they may ask the hub.
NETWORK_RULES = ("sample_prompts", "draw_items", "install_packages", "download_weights", "track")
QUIET_RULES = ("join_table", "draw_figure", "draw_audit_figure")
RECEIPT_VERSION = 1


def run_job(run: Run, name: str, gpus: int = 0, attempt: int = 1) -> int:
    """Return the job's exit status."""
    run = insisting_on_gpus(run) if gpus else run
    job, config, records = run.jobs[name], run.config, Records(run)
    if cause := records.lasting_failure(job, attempt):  # Snakemake cannot be told to pass over a retry
        print(f"Error in {job.name}: {cause}", file=sys.stderr)
        return 1
    if job.rule not in QUIET_RULES:
        print(job.about, file=sys.stderr)
    if config.cluster.offline and job.rule not in NETWORK_RULES and not job.calls_api:
        os.environ["HF_HUB_OFFLINE"] = "1"
    tasks: list[Task[Any]] = []
    try:
        with ExitStack() as held:
            if gpus and not config.cluster.is_slurm:
                held.enter_context(claim_gpus(run.machine.gpus, gpus, config.cache / "gpus"))
            work_through(run, job, tasks := _tasks_of(run, job))
    except Exception as error:
        cause = _explain(error, run, job)
        with suppress(OSError):  # the cause may be a full disk
            records.write(job, "failed", cause=cause, curable=is_out_of_memory(error))
        if tasks and tasks[0].kind.optional:
            print(f"Tracking failed, and the next run tries again. {cause}", file=sys.stderr)
            (run.folder / job.outputs[0]).mkdir(parents=True, exist_ok=True)
            return 0
        print(f"Error in {job.name}: {cause}", file=sys.stderr)
        return 1
    return 0


def work_through(run: Run, job: Job, tasks: Sequence[Task[Any]]) -> None:
    """Build the tasks, write the job's output, and record it."""
    records, artifact_of, output = Records(run), run.artifact_finder(), run.folder / job.outputs[0]
    with records.lock(job):
        records.keep_changes([job])  # a partial report is written without Snakemake
        records.write(job, "started")
        if output.is_dir() and not job.is_result:
            shutil.rmtree(output)
        progress = Progress(job.about, len(tasks))
        works = [Work(task, run.config, artifact_of) for task in tasks]
        if prepare := tasks[0].kind.prepare:
            prepare(works)
        with beating(run, job) as heartbeat:
            for work in works:
                is_cached = work.task.kind.cached_as and work.out.is_built()
                heartbeat.begin_task(0 if is_cached else duration(run.config, work.task))
                build(work)
                progress.advance()
            heartbeat.begin_task(0)
        if tasks[0].kind.cached_as:
            artifacts = [f"{task.kind.cached_as}/{task.key}" for task in tasks]
            write_json(output, {"format_version": RECEIPT_VERSION, "artifacts": artifacts})
        written = [run.folder / name for name in job.outputs]
        written += [artifact_of(task).folder / MANIFEST for task in tasks if job.name == run.goals[0]]
        written += [path for path in output.rglob("*") if path.is_file()] + [
            run.folder / n for n in tasks[0].kind.also_writes
        ]
        if job.name == run.goals[0]:
            records.remove_other_results()
        # A run can take days, in which the user may have changed what the next jobs replace.
        following = (other for other in run.jobs.values() if job.name in other.needs.get(job.rule, []))
        records.keep_changes(following, since_the_start=True)
        records.write(job, "done", [path for path in written if path.is_file()])


def build(work: Work[Any]) -> None:
    task, out = work.task, work.out
    if task.files:
        task.kind.build(work)
        return
    if task.kind is install_packages and are_installed(task.spec["packages"]):
        return
    out.folder.mkdir(parents=True, exist_ok=True)
    # Another study's job, or one of a run that was killed, may be at this task.
    with FileLock(out.folder / ".lock") if task.kind.cached_as else nullcontext():
        if lacks_scores(task, out) or not (out.is_built() and all(map(out.is_intact, out.manifest()["files"]))):
            out.unseal()
            out.lacks_scores = any(work.artifact_of(need).manifest().get("lacks_scores") for need in task.needs)
            import_own_packages(work)
            task.kind.build(work)
            versions = {"versions": installed_versions(MODEL_LIBRARIES)} if runs_a_model(task) else {}
            out.seal(kind=task.kind.cached_as or task.rule, **versions)
            shutil.rmtree(work.scratch, ignore_errors=True)


def _tasks_of(run: Run, job: Job) -> list[Task[Any]]:
    """Plan the study again, as far as this job. Planning its figures would import matplotlib."""
    study = study_of(run.config)
    parts = study.parts()

    def ever_further() -> Iterator[list[Task[Any]]]:
        yield reachable(part.task for part in parts)
        yield [table_task(run.config, table, parts) for table in {table for part in parts for table in part.tables}]
        yield (every := reachable(study.results(parts, {})))
        yield [download for task in every for download in downloads(task)]

    found: dict[str, Task[Any]] = {}
    for tasks in ever_further():
        found |= {task.id: task for task in tasks}
        if all(task in found for task in job.tasks):
            return [found[task] for task in job.tasks]
    raise UserError("evalaware's code changed after the run began. Run the same command again.")


def _explain(error: Exception, run: Run, job: Job) -> str:
    """Return the cause in a sentence. A fault that nobody foresaw leaves its traceback beside the job's log."""
    if isinstance(error, UserError):
        return str(error)
    if is_disk_full(error):
        return disk_is_full(run.config.output)
    with suppress(OSError):
        write_atomically(run.folder / f"logs/{job.name}.traceback", "".join(traceback.format_exception(error)).encode())
    return f"{type(error).__name__}: {error} (the traceback is in logs/{job.name}.traceback)"
