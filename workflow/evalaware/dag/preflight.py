"""What is checked and written just before a run's first job."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from evalaware.config.judge import Judge
from evalaware.dag import slurm
from evalaware.dag.arguments import to_json
from evalaware.dag.contents import contents_of, tables_of
from evalaware.dag.forecast import Forecast
from evalaware.dag.monitor import ListedJob
from evalaware.dag.outcome import REPORTED
from evalaware.dag.ownership import Ownership
from evalaware.dag.receipts import STEPS
from evalaware.dag.records import SNAKEMAKE_LOG, Records, described
from evalaware.dag.rehearsal import rehearse
from evalaware.dag.resources import model_minutes
from evalaware.errors import UserError
from evalaware.measurements import hooks
from evalaware.steps.computation import Computation
from evalaware.store.files import write_atomically


def prepare_to_run(forecast: Forecast) -> None:
    """Refuse a run that cannot succeed. Otherwise claim the folder, keep the user's changes, and list the jobs."""
    config, pending = forecast.config, list(chain(*forecast.pending.values()))
    if config.cluster.is_slurm:
        slurm.check_fits(config)
    if (calls := sum(work.cost.judge_calls for work in pending)) > config.judge_budget:
        raise UserError(
            f"This run may need {calls:,} judge calls, and judge_budget is {config.judge_budget:,}. "
            "Raise the budget, or make the study smaller."
        )
    for note in chain(*(own(config) for own in hooks(config, "notes"))):
        print(note, flush=True)
    for judge in called_by(pending):
        judge.check_ready()
    if (minutes := sum(model_minutes(work, work.cost) for work in pending)) >= config.cluster.preflight_minutes:
        length = f"{minutes / 60:.1f} hours on {'GPUs' if forecast.machine.gpus else 'the CPU'}"
        print(f"Models may work for about {length}, so a preflight comes first.", flush=True)
        _rehearse(pending)
    results = [name for job in reversed(forecast.jobs) for name in job.files]
    patterns, ownership = (
        (f"{STEPS}/{{}}.json", f"{STEPS}/{{}}", "logs/{}.log", "logs/{}.tsv"),
        Ownership(config.folder),
    )
    private = (pattern.format(job.name) for job in forecast.jobs for pattern in patterns)
    ownership.claim(config.folder_kind, results, [*private, SNAKEMAKE_LOG])
    ownership.keep_changes(among=results)
    (config.folder / REPORTED).unlink(missing_ok=True)
    write_atomically(Records(config.folder).start_marker, to_json(_listing(forecast)).encode())


def _rehearse(pending: Sequence[Computation[Any]]) -> None:
    sources = {repr(source): source for work in pending for source in work.builder.hub_sources(work)}
    models = {work.local.name: work.local for work in pending if work.local and work.builder.loads_model}
    # A chat model that runs here would be too large for a login node.
    called = [own for own in called_by(pending) if not (own.is_chat and own.runs_here)]
    scoring = [work.params["judge"] for work in pending if "judge" in work.params]
    judges = [own for own in called if own in scoring]
    rehearse([*sources.values()], [*models.values()], judges, [own for own in called if own not in judges])


def called_by(work: Iterable[Computation[Any]]) -> list[Judge]:
    """Return each judge, served model and proposer, once."""
    called = {id(judge): judge for own in work for judge in (own.called, own.params.get("proposer")) if judge}
    return list({judge.model_dump_json(): judge for judge in called.values()}.values())


def served_judges(forecast: Forecast) -> list[Judge]:
    called = called_by(work for job in forecast.jobs for work in job.computations)
    return list({own.name: own for own in called if own.calls_api}.values())


def _listing(forecast: Forecast) -> dict[str, Any]:
    """Return what those who follow the run must know of its jobs."""
    to_run, goals, jobs = set(forecast.to_run), set(contents_of(forecast).goals), []
    for job in forecast.jobs:
        labels, tables = job.members[0].labels, sorted(tables_of(job)) if job in goals else []
        about, model = described(labels), labels.get("model")
        jobs.append(ListedJob(job.name, job.rule, about, model, job.demand.minutes, job in to_run, tables))
    return {"jobs": jobs, "judges": served_judges(forecast), "site": forecast.site}
