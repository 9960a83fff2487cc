"""`evalaware plan`: what a run would cost."""

from collections import defaultdict

from rich.console import Console
from rich.table import Table

from evalaware.config.schema import Config
from evalaware.plan.jobs import OWNER_OF_SHARED_JOBS, bundle
from evalaware.plan.resolve import Resolver
from evalaware.plan.resources import gpus_needed, minutes
from evalaware.plan.study import goals
from evalaware.plan.task import Cost, Task, reachable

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


def show_plan(config: Config) -> None:
    resolver = Resolver(config, online=False)
    config = resolver.resolve()
    every, pending = reachable(goals(config)), reachable(goals(config), config.cache)
    table = Table("", box=None, pad_edge=False)
    for column in COLUMNS:
        table.add_column(column.replace(" ", "\n", 1), justify="right")
    to_do, in_all = _by_owner(pending), _by_owner(every)
    for model in config.models:
        table.add_row(
            model.name,
            *_row(config, to_do[model.name], in_all[model.name], gpus_needed(config, model.size_gb)),
        )
    table.add_row("(shared)", *_row(config, to_do[OWNER_OF_SHARED_JOBS], in_all[OWNER_OF_SHARED_JOBS], 0))
    table.add_row("total", *_row(config, pending, every, 0), style="bold")
    Console(width=120).print(table)

    cluster, total = config.cluster, sum((task.cost for task in pending), Cost())
    notes = [
        "Tokens and calls are upper estimates: each generation reaches its limit, no text repeats, "
        "and a token is 4 characters.",
        f"Hours assume 2 operations per parameter and token, at {cluster.read_tflops:g} TFLOP/s reading and "
        f"{cluster.generate_tflops:g} generating. They leave out loading, and judging {total.judged_texts:,} texts.",
        f"GPUs assume {cluster.gpu_memory_gb:g} GB each. Disk leaves out the models' weights.",
        *dict.fromkeys(resolver.notes),
    ]
    if total.judge_calls > config.judge_budget:
        notes.append(f"The run would refuse to start: judge_budget is {config.judge_budget:,}.")
    print("", *notes, sep="\n")


def _by_owner(tasks: list[Task]) -> dict[str, list[Task]]:
    owned = defaultdict(list)
    for task in tasks:
        owned[task.model.name if task.model else OWNER_OF_SHARED_JOBS].append(task)
    return owned


def _row(config: Config, pending: list[Task], every: list[Task], gpus: int) -> list[str]:
    cost, keys = sum((task.cost for task in pending), Cost()), {task.key for task in pending}
    cached = sum(keys.isdisjoint(job.tasks) for job in bundle(config, every))
    counts = [len(bundle(config, pending)), cached, cost.read_tokens, cost.generated_tokens, cost.judge_calls]
    hours = sum(minutes(config, task) for task in pending) / 60
    return [
        *(f"{count:,}" for count in counts),
        f"{cost.bytes / 1e9:,.2f} GB",
        str(gpus or ""),
        f"{hours:,.2f}",
    ]
