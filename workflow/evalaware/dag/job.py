"""Runs one job: works out the keys of its computations from its inputs' receipts, and builds those that are missing."""

import json
import os
import shutil
import sys
import traceback
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext, suppress
from itertools import chain
from typing import Any

from filelock import FileLock

from evalaware.dag import gpus
from evalaware.dag.arguments import NETWORK, WHOLE, JobArguments, builder_named, calls_api, computations, share
from evalaware.dag.ownership import Ownership
from evalaware.dag.receipts import STEPS, Receipt, listed_in, read_receipt, receipt_path, write_receipt
from evalaware.dag.records import Recorder, Records
from evalaware.dag.resources import duration, runs_a_model
from evalaware.errors import UserError, disk_is_full, is_disk_full, is_out_of_memory
from evalaware.progress import Progress
from evalaware.report.provenance import MODEL_LIBRARIES, installed_versions
from evalaware.steps.computation import Computation, Site
from evalaware.steps.software import are_installed, import_own_packages, install_packages
from evalaware.store.artifact import MANIFEST
from evalaware.store.files import write_atomically
from evalaware.store.migrations import lacks_scores


def run_job(job: JobArguments, gpu_count: int = 0, attempt: int = 1) -> int:
    """Return the job's exit status."""
    site, (labels, _, params) = job.site, job.members[0]
    recorder = Recorder(site.folder, job.name, labels)
    # Snakemake cannot be told to pass over a retry.
    if cause := Records(site.folder).lasting_failure(job.name, attempt):
        print(f"Error in {job.name}: {cause}", file=sys.stderr)
        return 1
    sys.stderr.write(f"{recorder.about}\n")  # in one piece, since other jobs write to the same terminal
    if site.cluster.offline and not params.get(NETWORK) and not calls_api(job.members):
        os.environ["HF_HUB_OFFLINE"] = "1"
    if site.cluster.is_slurm:  # the rule may have asked through `slurm_extra`
        gpu_count = gpu_count or int(os.environ.get("SLURM_GPUS_ON_NODE", 0))
    try:
        with ExitStack() as held:
            if gpu_count and not site.cluster.is_slurm:
                held.enter_context(gpus.claim_gpus(site.gpus, gpu_count, site.cache / "gpus"))
            work_through(job._replace(site=gpus.insisting_on_gpus(site)) if gpu_count else job, recorder)
    except Exception as error:
        cause = _explain(error, job)
        with suppress(OSError):  # the cause may be a full disk
            recorder.write("failed", cause=cause, curable=is_out_of_memory(error))
        if not builder_named(job.step).optional:
            print(f"Error in {job.name}: {cause}", file=sys.stderr)
            return 1
        print(f"Tracking failed, and the next run tries again. {cause}", file=sys.stderr)
        write_receipt(site, job.name, [], [], is_final=False)
    return 0


def work_through(job: JobArguments, recorder: Recorder) -> None:
    """Build what the job lacks, and write its receipt."""
    site, records, ownership = job.site, Records(job.site.folder), Ownership(job.site.folder)
    with records.lock(job.name):
        with recorder.running():
            read = {name: _receipt(site, name) for name in chain(*job.inputs.values())}
            inputs = {
                name: [e for own in jobs for e in listed_in(read[own], site, own)] for name, jobs in job.inputs.items()
            }
            versions = [found for receipt in read.values() for found in receipt.versions]
            work = share(computations(job, inputs, _distinct(versions)), job.members[0].labels.get("shard", WHOLE))
            if job.files:
                ownership.record(job.name, job.files, are_written=False)
            _build_all(job, work, recorder)
        if written := [name for own in work if own.builder.writes_results for name in _results(own, job)]:
            ownership.record(job.name, written, are_written=True)
        versions += [own.out.manifest().get("versions", {}) for own in work if _runs_with_our_libraries(own)]
        is_final = all(receipt.is_final for receipt in read.values()) and not any(map(_lacks_scores, work))
        write_receipt(site, job.name, work, _distinct(versions), is_final=is_final)
        # A run can take days, in which the user may have changed what the next jobs replace.
        if records.start_marker.exists():
            ownership.keep_changes(since=records.start_marker.stat().st_mtime_ns)
        recorder.write("done")


def _build_all(job: JobArguments, work: Sequence[Computation[Any]], recorder: Recorder) -> None:
    builder = builder_named(job.step)
    if not (builder.cached_as or builder.writes_results):
        shutil.rmtree(job.site.folder / STEPS / job.name, ignore_errors=True)
    minutes = [0 if builder.cached_as and own.out.is_built() else duration(own) for own in work]
    recorder.begin(sum(minutes))
    if builder.prepare and work and builder.prepare(work):
        minutes = [0] * len(work)
    else:
        recorder.running_minutes = 0
    progress = Progress(recorder.about, len(work))
    for own, planned in zip(work, minutes, strict=True):
        recorder.begin(planned)
        build(own)
        progress.advance()
    recorder.begin(0)


def build(work: Computation[Any]) -> None:
    builder, out = work.builder, work.out
    if builder.writes_results:
        builder.build(work)
        return
    if builder is install_packages and are_installed(work.spec["packages"]):
        return
    out.folder.mkdir(parents=True, exist_ok=True)
    # Another job, or one of a run that was killed, may be at this artifact.
    with FileLock(out.folder / ".lock") if builder.cached_as else nullcontext():
        if lacks_scores(work) or not (out.is_built() and all(map(out.is_intact, out.manifest()["files"]))):
            out.unseal()
            out.lacks_scores = any(map(_lacks_scores, chain(*work.reads.values())))
            import_own_packages(work)
            builder.build(work)
            versions = {"versions": installed_versions(MODEL_LIBRARIES)} if runs_a_model(work) else {}
            out.seal(kind=builder.cached_as or builder.name, **versions)
            shutil.rmtree(work.scratch, ignore_errors=True)


def _receipt(site: Site, job: str) -> Receipt:
    if (receipt := read_receipt(site, job)) is None:
        raise UserError(f"{receipt_path(site, job)} is missing or damaged. Run the same command again.")
    return receipt


def _results(work: Computation[Any], job: JobArguments) -> list[str]:
    """Return the job's own files. A report's manifest lists those of other jobs too, and stands for them."""
    return [*job.files, MANIFEST] if work.out.manifest()["key"] == work.key else work.out.written


def _lacks_scores(entry: Any) -> bool:
    return bool(entry.out.manifest().get("lacks_scores"))


def _runs_with_our_libraries(work: Computation[Any]) -> bool:
    """A model with packages of its own is meant to have other versions."""
    return runs_a_model(work) and not work.has("environment")


def _distinct(versions: list[Any]) -> list[Any]:
    return list({json.dumps(own): own for own in versions}.values())


def _explain(error: Exception, job: JobArguments) -> str:
    """Return the cause in a sentence. A fault that nobody foresaw leaves its traceback beside the job's log."""
    if isinstance(error, UserError):
        return str(error)
    if is_disk_full(error):
        return disk_is_full(str(job.site.cache.parent))
    with suppress(OSError):
        write_atomically(
            job.site.folder / f"logs/{job.name}.traceback", "".join(traceback.format_exception(error)).encode()
        )
    return f"{type(error).__name__}: {error} (the traceback is in logs/{job.name}.traceback)"
