"""`evalaware plan`: what a run would cost."""

from rich.console import Console
from rich.table import Table

from evalaware.dag.plan import Plan
from evalaware.dag.resources import gpus_needed, minutes
from evalaware.dag.run import Job
from evalaware.steps.task import Cost
from evalaware.studies.registry import StudyConfig, resolve, study_of

COLUMNS = [
    "jobs to run",
    "jobs cached",
    "tokens read",
    "tokens generated",
    "judge calls",
    "disk",
    "GPUs a job",
    "hours",
]
SHARED = "(shared)"


def show_plan(config: StudyConfig) -> None:
    left_open: list[str] = []
    plan = Plan(config := resolve(config, online=False, notes=left_open))
    jobs, table = list(plan.run.jobs.values()), Table("", box=None, pad_edge=False)
    for column in COLUMNS:
        table.add_column(column.replace(" ", "\n", 1), justify="right")
    sizes = {model.name: gpus_needed(config, model.size_gb) for model in config.models}
    for owner in [*study_of(config).model_names(), SHARED]:
        table.add_row(
            owner, *_row(plan, [job for job in jobs if job.wildcards.get("model", SHARED) == owner], sizes.get(owner))
        )
    table.add_row("total", *_row(plan, jobs, None), style="bold")
    Console(width=120).print(table)

    cluster, total = config.cluster, sum((task.cost for task in plan.all_pending()), Cost())
    notes = [
        "Tokens and calls are upper estimates: each generation reaches its limit, no text repeats, "
        "and a token is 4 characters.",
        f"Hours assume 2 operations per parameter and token, at {cluster.read_tflops:g} TFLOP/s reading and "
        f"{cluster.generate_tflops:g} generating. They leave out loading, and judging {total.judged_texts:,} texts.",
        f"GPUs assume {cluster.gpu_memory_gb:g} GB each. Disk leaves out the models' weights.",
        *dict.fromkeys(left_open),
    ]
    if total.judge_calls > config.judge_budget:
        notes.append(f"The run would refuse to start: judge_budget is {config.judge_budget:,}.")
    print("", *notes, sep="\n")


def _row(plan: Plan, jobs: list[Job], gpus: int | None) -> list[str]:
    pending = [tasks for job in jobs if job.outdated and (tasks := plan.pending(job))]
    cost = sum((task.cost for tasks in pending for task in tasks), Cost())
    counts = [len(pending), len(jobs) - len(pending), cost.read_tokens, cost.generated_tokens, cost.judge_calls]
    hours = sum(minutes(plan.config, task) for tasks in pending for task in tasks) / 60
    return [*(f"{count:,}" for count in counts), f"{cost.bytes / 1e9:,.2f} GB", str(gpus or ""), f"{hours:,.2f}"]
