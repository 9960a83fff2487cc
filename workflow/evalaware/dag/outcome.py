"""How a run ends: the verdicts and the report's path, or what failed and why."""

import json
import shutil
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from evalaware.dag import slurm
from evalaware.dag.records import Records
from evalaware.dag.run import Run
from evalaware.errors import UserError, disk_is_full
from evalaware.report.provenance import version_notes
from evalaware.study.registry import study_of

LEAST_FREE_BYTES = 1 << 20


def conclude(run: Run, *, failed: bool) -> int:
    """Print the outcome, after writing a partial report if a job failed. Return the exit status."""
    causes = failures(run) if failed else {}
    reported = Records(run).is_current(run.jobs[run.goals[0]])
    if causes and not reported:
        # A full disk or a damaged table stops this too, and must not hide the first cause.
        with suppress(OSError, UserError):
            reported = _partial_report(run, causes)
    if reported:
        study_of(run.config).print_outcome()
        for note in version_notes(json.loads((run.folder / "provenance.json").read_bytes())):
            print(note)
        print(f"\nReport: {run.folder / 'report.html'}")
    for name, cause in causes.items():
        print(f"Error: {name}: {cause}", file=sys.stderr)
    if failed:
        print(f"The run did not finish; its logs are in {run.folder / 'logs'}.", file=sys.stderr)
        print("Finished work is kept, and the same command carries on.", file=sys.stderr)
    return int(failed)


def failures(run: Run) -> dict[str, str]:
    """Return causes by model, for the jobs whose last attempt in this run did not finish."""
    causes, records = {}, Records(run)
    for job in run.jobs.values():
        if (record := records.since_the_start(job)) and record.state != "done":
            lost = run.config.cluster.is_slurm and record.slurm_job and slurm.ending(job.name, record.slurm_job)
            unknown = f"{job.name} ended without a message. It was killed, or the memory or the disk is full."
            causes[job.wildcards.get("model", run.config.name)] = record.cause or lost or unknown
    if any(shutil.disk_usage(folder).free < LEAST_FREE_BYTES for folder in (run.folder, Path(run.config.output))):
        return {run.config.name: disk_is_full(run.config.output)}
    return causes


def _partial_report(run: Run, causes: dict[str, str]) -> bool:
    """Report what was finished, and name what is missing. The next run finds this report outdated."""
    from evalaware.dag.job import work_through
    from evalaware.dag.plan import Plan

    plan = Plan(run.config)
    lacking: dict[str, set[str]] = defaultdict(set)
    wanted = [part for part in plan.parts if part.task.id in plan.tasks]
    unfinished = {task for job in plan.run.outdated for task in job.tasks}
    finished = [part for part in wanted if part.task.id not in unfinished]
    if not any("model" in part.labels for part in finished):
        return False
    for part in (part for part in wanted if part not in finished):
        lacking[next(iter(part.labels.values()), run.config.name)].update(t.name.replace("_", " ") for t in part.tables)
    missing = {
        name: f"No {', '.join(sorted(tables))}. {causes.get(name, 'A job that it depends on did not finish.')}"
        for name, tables in lacking.items()
    }
    if not missing:  # only the report's own jobs failed
        return False
    partial = Plan(run.config, finished, missing)
    for job in (job for job in partial.run.outdated if job.is_result):
        work_through(partial.run, job, partial.pending(job))
    return True
