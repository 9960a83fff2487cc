"""After a failure, a report of what was finished that names what is missing. The next run replaces it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from evalaware.dag.contents import contents_of, tables_of
from evalaware.dag.forecast import Forecast, PlannedJob
from evalaware.dag.ownership import Ownership
from evalaware.dag.receipts import read_receipt
from evalaware.measurements import known_tables
from evalaware.report.provenance import provenance
from evalaware.steps.computation import Computation
from evalaware.store.artifact import Artifact
from evalaware.store.keys import key_of
from evalaware.store.tables import LABELS
from evalaware.study.exports import write_generations
from evalaware.study.report import report_from_tables, write_table


def write_partial_report(forecast: Forecast, causes: dict[str, str]) -> bool:
    """Return whether there was anything to report."""
    config, site, contents = forecast.config, forecast.site, contents_of(forecast)
    finished, lacking = [job for job in contents.goals if job.is_done], defaultdict[str, set[str]](set)
    for job in (job for job in contents.goals if job not in finished):
        owner = next((value for name, value in job.members[0].labels.items() if name in LABELS), config.name)
        lacking[owner] |= {name.replace("_", " ") for name in tables_of(job)}
    if not lacking or not any("model" in job.wildcards for job in finished) or contents.stands_alone:
        return False
    missing = {
        name: f"No {', '.join(sorted(tables))}. {causes.get(name, 'A job that it depends on did not finish.')}"
        for name, tables in lacking.items()
    }

    def work_of(jobs: Iterable[PlannedJob]) -> list[Computation[Any]]:
        return [work for job in jobs if job.is_done for work in job.computations]

    ownership, out = Ownership(site.folder), Artifact(site.folder, key_of(missing))
    ownership.keep_changes()
    ownership.record("partial_report", [name for job in forecast.jobs for name in job.files], are_written=False)
    for name in (name for name in contents.tables if any(name in tables_of(job) for job in finished)):
        write_table(config, known_tables(config)[name], work_of(finished), out)
    if not config.targets and (generations := work_of(contents.generations)):
        write_generations(
            {"generations": generations, "judgments": work_of(contents.judgments)}, config.labels.ids, out
        )
    out.written += [job.files[0] for job in forecast.jobs if job.rule == "export_direction" and job.is_done]
    versions = [own for job in finished if (receipt := read_receipt(site, job.name)) for own in receipt.versions]
    report_from_tables(config, provenance(config, missing, versions), out)
    out.seal(kind=config.folder_kind)
    ownership.record("partial_report", [], are_written=True)  # from here on the manifest lists them
    return True
