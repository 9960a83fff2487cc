"""How a run ends: the verdicts and the report's path, or what failed and why."""

import json
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from evalaware.dag import slurm
from evalaware.dag.ownership import Ownership
from evalaware.dag.records import Records
from evalaware.errors import UserError, disk_is_full
from evalaware.measurements import hooks
from evalaware.report.provenance import version_notes
from evalaware.study.config import StudyConfig

if TYPE_CHECKING:
    from evalaware.dag.forecast import Forecast

LEAST_FREE_BYTES = 1 << 20
REPORTED = ".evalaware/reported"  # is there if the run that ended last left a report of the present settings


def finish_folder(forecast: "Forecast", *, failed: bool) -> None:
    """Remove the results that the study no longer has, or after a failure report what was finished."""
    from evalaware.dag.partial import write_partial_report

    config = forecast.config
    # A full disk or a damaged table stops this too, and must not hide the first cause.
    with suppress(OSError, UserError):
        if is_reported := forecast.goals_of("all")[0].is_done:
            Ownership(config.folder).remove_all_but([name for job in forecast.jobs for name in job.files])
        if is_reported or (failed and (causes := failures(config)) and write_partial_report(forecast, causes)):
            (config.folder / REPORTED).touch()


def conclude(config: StudyConfig, *, failed: bool, is_reported: bool = False) -> int:
    """Print the outcome, and return the exit status."""
    from evalaware.report.terminal import print_verdicts

    folder = config.folder
    if is_reported or (folder / REPORTED).exists():
        next(iter(hooks(config, "print_outcome")), lambda folder, _: print_verdicts(folder))(folder, config)
        for note in version_notes(json.loads((folder / "provenance.json").read_bytes())):
            print(note)
        print(f"\nReport: {folder / 'report.html'}")
    if failed:
        for name, cause in failures(config).items():
            print(f"Error: {name}: {cause}", file=sys.stderr)
        print(f"The run did not finish; its logs are in {folder / 'logs'}.", file=sys.stderr)
        print("Finished work is kept, and the same command carries on.", file=sys.stderr)
    return int(failed)


def failures(config: StudyConfig) -> dict[str, str]:
    """Return causes by model, for the jobs whose last attempt in this run did not finish."""
    if any(
        shutil.disk_usage(own).free < LEAST_FREE_BYTES for own in (config.folder, Path(config.output)) if own.exists()
    ):
        return {config.name: disk_is_full(config.output)}
    causes, records = {}, Records(config.folder)
    for job in records.jobs():
        if (record := records.since_the_start(job)) and record.state != "done":
            lost = config.cluster.is_slurm and record.slurm_job and slurm.ending(job, record.slurm_job)
            unknown = f"{job} ended without a message. It was killed, or the memory or the disk is full."
            causes[record.model or config.name] = record.cause or lost or unknown
    return causes
