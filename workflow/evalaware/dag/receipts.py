"""A job's output, as Snakemake knows it: a small file that lists the artifacts which the job made or found."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from evalaware.config.base import Settings
from evalaware.dag.ownership import Ownership
from evalaware.dag.records import Records
from evalaware.steps.computation import Computation, Cost, ReceiptEntry, Site
from evalaware.store.artifact import Artifact
from evalaware.store.files import write_atomically

STEPS = "steps"


class Receipt(Settings):
    format_version: int = 2
    finished: float  # so that a job which ran again counts as changed, whatever it found in the cache
    entries: list[dict[str, Any]]
    versions: list[dict[str, str | None]]  # of the libraries that ran the models, here and in all that was read
    is_final: bool  # or else a judge or wandb could not be reached, and the next run must try again


def receipt_path(site: Site, job: str) -> Path:
    return site.folder / STEPS / f"{job}.json"


def read_receipt(site: Site, job: str) -> Receipt | None:
    """A damaged one counts as none."""
    with suppress(OSError, ValueError):
        return Receipt.model_validate_json(receipt_path(site, job).read_bytes())
    return None


def write_receipt(
    site: Site, job: str, done: Sequence[Computation[Any]], versions: list[Any], *, is_final: bool
) -> None:
    entries = [
        {name: getattr(work, name) for name in ("key", "name", "labels", "cost", "about")}
        | {"cached_as": work.builder.cached_as, "is_stored": not work.builder.writes_results and work.out.is_built()}
        | {"is_result": work.builder.writes_results}
        for work in done
    ]
    receipt = Receipt(finished=time.time(), entries=entries, versions=versions, is_final=is_final)
    write_atomically(receipt_path(site, job), receipt.model_dump_json().encode())


def listed_in(receipt: Receipt, site: Site, job: str) -> list[ReceiptEntry]:
    def artifact(entry: dict[str, Any]) -> Artifact:
        parent = site.cache / entry["cached_as"] if entry["cached_as"] else site.folder / STEPS / job
        return Artifact(site.folder if entry["is_result"] else parent / entry["key"], entry["key"])

    return [
        ReceiptEntry(artifact(own), own["key"], own["name"], own["labels"], Cost(*own["cost"]), own["about"])
        for own in receipt.entries
    ]


def remove_damaged_receipts(site: Site) -> None:
    """Remove those of jobs whose artifacts are gone, whose results were changed, or that are not final.

    Snakemake then runs those jobs again, if it needs them.
    """
    changed = Ownership(site.folder).jobs_with_changed_files()
    for job in _jobs_with_receipts(site):
        receipt = read_receipt(site, job)
        entries = zip(receipt.entries, listed_in(receipt, site, job), strict=True) if receipt else []
        is_whole = all(entry.out.is_built() for own, entry in entries if own["is_stored"])
        if not (receipt and receipt.is_final and is_whole) or job in changed:
            receipt_path(site, job).unlink(missing_ok=True)


def _jobs_with_receipts(site: Site) -> list[str]:
    """They are found by the jobs' records, since a user's own files may lie under `steps/` too."""
    return [job for job in Records(site.folder).jobs() if receipt_path(site, job).is_file()]
