"""`evalaware status`: how far a study has come, by model and rule."""

from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Column, Table

from evalaware.cli.costs import owner_of
from evalaware.dag.forecast import PlannedJob
from evalaware.dag.handover import forecast_of
from evalaware.dag.monitor import SHARED, rough_time
from evalaware.dag.preflight import served_judges
from evalaware.dag.records import Records
from evalaware.served.batch_api import tickets
from evalaware.served.usage import describe, one_for_each_bill, stored_usage
from evalaware.study.config import StudyConfig, resolve

STATES = ("done", "running", "failed", "waiting")


def show_status(config: StudyConfig) -> None:
    forecast = forecast_of(config := resolve(config, online=False))
    records, groups, to_run = Records(config.folder), defaultdict(list), set(forecast.to_run)
    for job in forecast.jobs:
        groups[owner_of(job), job.rule].append(job)
    states = {job: _state(records, job.name, is_to_run=job in to_run) for job in forecast.jobs}

    def cells(jobs: Collection[PlannedJob]) -> list[str]:
        counts, left = Counter(states[job] for job in jobs), to_run.intersection(jobs)
        calls = sum(work.cost.judge_calls for job in left for work in forecast.pending.get(job, []))
        time_left = rough_time(sum(job.demand.minutes for job in left)) if left else ""
        return [*(str(counts[state] or "") for state in STATES), time_left, f"{calls:,}" if calls else ""]

    numbers = [Column(name, justify="right") for name in (*STATES, "time left", "judge calls left")]
    table = Table("model", "rule", *numbers, box=None, pad_edge=False)
    owners = [*config.model_names, *(owner for owner, _ in groups)]
    for owner, rule in sorted(groups, key=lambda group: (group[0] == SHARED, owners.index(group[0]))):
        table.add_row(owner, rule, *cells(groups[owner, rule]))
    table.add_row("total", "", *cells(forecast.jobs), style="bold")
    Console(width=120).print(table)
    print(f"\n{config.folder}: times are the jobs' work end to end, at the speeds that `cluster` assumes.")
    _show_api_use(config.cache / "judges", served_judges(forecast))
    for job in forecast.jobs:
        if states[job] == "failed" and (record := records.read(job.name)):
            print(f"{record.about} failed: {record.cause}")


def _show_api_use(cache: Path, judges: list[Any]) -> None:
    for judge in one_for_each_bill(judges):
        if usage := stored_usage(cache, judge):
            print(f"This cache's calls to {describe(usage, judge)}")
    for judge in judges:
        for ticket in tickets(cache, judge).values():
            batch = ticket["batch"] or "an unconfirmed batch"
            print(f"The judge {judge.name} has {len(ticket['requests']):,} replies to collect from {batch}.")


def _state(records: Records, job: str, *, is_to_run: bool) -> str:
    record = records.read(job)
    if record and record.state == "started" and records.is_running(job):
        return "running"
    if not is_to_run:
        return "done"
    return "failed" if record and record.state == "failed" else "waiting"
