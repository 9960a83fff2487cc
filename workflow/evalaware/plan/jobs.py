"""Bundles the tasks that are not in the cache into few, coarse jobs."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from evalaware.config.base import Settings
from evalaware.config.schema import Config
from evalaware.plan.resources import Demand, duration, loaded_judge
from evalaware.plan.task import KINDS, Task
from evalaware.store.keys import key_of

# Work is planned to fill this share of the wall time, since its speed is only assumed.
SHARE_OF_WALL_TIME = 0.25
OWNER_OF_SHARED_JOBS = "study"
NETWORK_RULES = ("prompts", "environments", "downloads", "calls", "tracking")
DOWNLOAD = Demand(minutes=60, weights_gb=0, data_gb=0)


class Weights(Settings):
    id: str
    revision: str | None


class Job(Settings):
    name: str
    rule: str
    model: str | None
    about: str
    demand: Demand
    tasks: list[str] = []
    needs: list[str] = []
    download: Weights | None = None


def bundle(config: Config, tasks: Sequence[Task]) -> list[Job]:
    """`tasks` are in order of phase. A job holds one rule's tasks for one model and phase."""
    groups = defaultdict(list)
    for task in tasks:
        rule = "calls" if task.cost.judge_calls else KINDS[task.kind].rule
        groups[task.phase, rule, task.model.name if task.model else None].append(task)
    downloads = _downloads(tasks) if config.cluster.is_slurm else {}
    jobs = []
    made_by: dict[str, str] = {}
    for (_, rule, model), group in groups.items():
        for share in _within_wall_time(config, group):
            keys = [task.key for task in share]
            name = f"{rule}/{model or OWNER_OF_SHARED_JOBS}-{key_of(keys)[:8]}"
            needs = {made_by[need.key] for task in share for need in task.needs if need.key in made_by}
            needs |= {downloads[task.key].name for task in share if task.key in downloads}
            made_by |= dict.fromkeys(keys, name)
            kinds = ", ".join(dict.fromkeys(task.kind.replace("_", " ") for task in share))
            about, demand = f"{model or config.name}: {kinds}", Demand.of(config, share)
            jobs.append(
                Job(name=name, rule=rule, model=model, about=about, demand=demand, tasks=keys, needs=sorted(needs))
            )
    return [*{job.name: job for job in downloads.values()}.values(), *jobs]


def _within_wall_time(config: Config, tasks: list[Task]) -> list[list[Task]]:
    if config.cluster.max_minutes is None:
        return [tasks]
    shares: list[list[Task]] = [[]]
    filled = 0.0
    for task in tasks:
        filled += (needed := duration(config, task))
        if shares[-1] and filled > SHARE_OF_WALL_TIME * config.cluster.max_minutes:
            shares.append([])
            filled = needed
        shares[-1].append(task)
    return shares


def _downloads(tasks: Sequence[Task]) -> dict[str, Job]:
    """The job that fetches each task's weights. It is no task, since the hub's cache can be emptied behind ours."""
    users: dict[tuple[str, str | None, str | None], list[str]] = defaultdict(list)
    for task in tasks:
        if task.model and task.loads_model:
            users[task.model.id, task.model.weights, task.model.name].append(task.key)
        if judge := loaded_judge(task):
            users[str(judge.model), judge.revision, None].append(task.key)
    jobs: dict[str, Job] = {}
    for (source, revision, model), keys in users.items():
        if not Path(source).is_dir():
            name = f"downloads/{model or 'judge'}-{key_of([source, revision])[:8]}"
            weights, about = Weights(id=source, revision=revision), f"{model or source}: download"
            job = Job(name=name, rule="downloads", model=model, about=about, demand=DOWNLOAD, download=weights)
            jobs |= dict.fromkeys(keys, job)
    return jobs
