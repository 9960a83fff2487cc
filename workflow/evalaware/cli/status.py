"""`evalaware status`: how far a study has come, by model and rule."""

from collections import Counter, defaultdict
from collections.abc import Collection

from rich.console import Console
from rich.table import Column, Table

from evalaware.dag.monitor import SHARED, rough_time
from evalaware.dag.plan import Plan
from evalaware.dag.records import Records
from evalaware.dag.run import Job
from evalaware.served.batch_api import tickets
from evalaware.served.usage import describe, one_for_each_bill, stored_usage
from evalaware.steps.task import served_judges
from evalaware.study.registry import StudyConfig, resolve, study_of

STATES = ("done", "running", "failed", "waiting")


def show_status(config: StudyConfig) -> None:
    plan = Plan(resolve(config, online=False))
    records, groups = Records(plan.run), defaultdict(list)
    for job in plan.run.jobs.values():
        groups[job.wildcards.get("model", SHARED), job.rule].append(job)
    states = {name: _state(records, job) for name, job in plan.run.jobs.items()}

    def cells(jobs: Collection[Job]) -> list[str]:
        counts, left = Counter(states[job.name] for job in jobs), [job for job in jobs if job.outdated]
        calls = sum(task.cost.judge_calls for job in left for task in plan.pending(job))
        time_left = rough_time(sum(job.demand.minutes for job in left)) if left else ""
        return [*(str(counts[state] or "") for state in STATES), time_left, f"{calls:,}" if calls else ""]

    numbers = [Column(name, justify="right") for name in (*STATES, "time left", "judge calls left")]
    table, owners = (
        Table("model", "rule", *numbers, box=None, pad_edge=False),
        [*study_of(plan.config).model_names(), SHARED],
    )
    for (owner, rule), jobs in sorted(groups.items(), key=lambda group: owners.index(group[0][0])):
        table.add_row(owner, rule, *cells(jobs))
    table.add_row("total", "", *cells(plan.run.jobs.values()), style="bold")
    Console(width=120).print(table)
    print(f"\n{plan.run.folder}: times are the jobs' work end to end, at the speeds that `cluster` assumes.")
    _show_api_use(plan)
    for job in plan.run.jobs.values():
        if states[job.name] == "failed" and (record := records.read(job)):
            print(f"{job.about} failed: {record.cause}")


def _show_api_use(plan: Plan) -> None:
    cache = plan.config.cache / "judges"
    judges = served_judges(plan.tasks.values())
    for judge in one_for_each_bill(judges):
        if usage := stored_usage(cache, judge):
            print(f"This cache's calls to {describe(usage, judge)}")
    for judge in judges:
        for ticket in tickets(cache, judge).values():
            batch = ticket["batch"] or "an unconfirmed batch"
            print(f"The judge {judge.name} has {len(ticket['requests']):,} replies to collect from {batch}.")


def _state(records: Records, job: Job) -> str:
    record = records.read(job)
    if record and record.state == "started" and records.is_running(job):
        return "running"
    if record and (record.state, record.key) == ("failed", job.key):
        return "failed"
    return "waiting" if job.outdated else "done"
