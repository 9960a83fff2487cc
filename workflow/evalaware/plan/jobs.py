"""Bundles the tasks that are not in the cache into few, coarse jobs."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil

from evalaware.config.base import Settings
from evalaware.config.schema import Config
from evalaware.plan.task import KINDS, Task
from evalaware.store.keys import key_of

# Work is planned to fill this share of the wall time, since its speed is only assumed.
SHARE_OF_WALL_TIME = 0.25
OWNER_OF_SHARED_JOBS = "study"


class Job(Settings):
    name: str
    rule: str
    model: str | None
    tasks: list[str]
    kinds: list[str]
    needs: list[str]
    minutes: float


def bundle(config: Config, tasks: Sequence[Task]) -> list[Job]:
    """`tasks` are in order of phase. A job holds one rule's tasks for one model and phase."""
    groups = defaultdict(list)
    for task in tasks:
        groups[task.phase, KINDS[task.kind].rule, task.model.name if task.model else None].append(task)
    jobs, made_by = [], {}
    for (_, rule, model), group in groups.items():
        for share in _within_wall_time(config, group):
            keys = [task.key for task in share]
            name = f"{rule}/{model or OWNER_OF_SHARED_JOBS}-{key_of(keys)[:8]}"
            needs = {made_by[need.key] for task in share for need in task.needs if need.key in made_by}
            made_by |= dict.fromkeys(keys, name)
            jobs.append(
                Job(
                    name=name,
                    rule=rule,
                    model=model,
                    tasks=keys,
                    kinds=list(dict.fromkeys(task.kind for task in share)),
                    needs=sorted(needs),
                    minutes=sum(minutes(config, task) for task in share),
                )
            )
    return jobs


def minutes(config: Config, task: Task) -> float:
    """Model time, at two operations for each parameter and token and the speeds that `cluster` assumes."""
    if task.model is None:
        return 0.0
    cluster, cost = config.cluster, task.cost
    tokens_per_tflops = cost.read_tokens / cluster.read_tflops + cost.generated_tokens / cluster.generate_tflops
    return 2 * task.model.parameters * tokens_per_tflops / 1e12 / 60


def gpus_needed(config: Config, size_gb: float) -> int:
    return ceil((1.1 * size_gb + config.runtime.batch_memory_gb) / config.cluster.gpu_memory_gb)


def _within_wall_time(config: Config, tasks: list[Task]) -> list[list[Task]]:
    if config.cluster.max_minutes is None:
        return [tasks]
    shares: list[list[Task]] = [[]]
    filled = 0.0
    for task in tasks:
        filled += (needed := minutes(config, task))
        if shares[-1] and filled > SHARE_OF_WALL_TIME * config.cluster.max_minutes:
            shares.append([])
            filled = needed
        shares[-1].append(task)
    return shares
