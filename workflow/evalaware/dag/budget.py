"""What the rest of a run will take, in a cheap case and in a dear one."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple, Self

from evalaware.config.estimate import Estimate
from evalaware.dag import resources
from evalaware.dag.plan import Plan
from evalaware.dag.run import Job
from evalaware.steps.task import Cost, Task

SHORTEST_REPLY_TOKENS = 2
STORED_BYTES_A_PARAMETER = 2


class Budget(NamedTuple):
    gpu_hours: float
    model_hours: float  # of the jobs that run a model, on whatever device
    wall_hours: float
    results_gb: float
    weights_gb: float
    judge_input_tokens: float
    judge_output_tokens: float
    gpu_price: float
    judge_price: float


@dataclass(frozen=True)
class Case:
    """One end of each range of `estimate`."""

    is_dear: bool
    share_of_token_limit: float
    share_of_speed: float
    starting_minutes: float
    loading_gb_a_minute: float
    seconds_a_call: float
    at_once: float
    gpu_hour_price: float
    judge_input_price: float
    judge_output_price: float

    @classmethod
    def of(cls, estimate: Estimate, *, is_dear: bool) -> Self:
        more_is_cheaper = {"share_of_speed", "loading_gb_a_minute", "at_once"}
        return cls(is_dear, **{name: ends[is_dear != (name in more_is_cheaper)] for name, ends in estimate})


def budgets(plan: Plan, jobs: Collection[Job]) -> tuple[Budget, Budget]:
    cheap, dear = (Case.of(plan.config.estimate, is_dear=is_dear) for is_dear in (False, True))
    return _budget(plan, jobs, cheap), _budget(plan, jobs, dear)


def _budget(plan: Plan, jobs: Collection[Job], case: Case) -> Budget:
    run = plan.run
    pending = {job.name: tasks for job in jobs if job.outdated and (tasks := plan.pending(job))}
    hours = {name: _minutes(plan, run.jobs[name], tasks, case) / 60 for name, tasks in pending.items()}
    gpu_hours = sum(
        resources.request(plan.config, run.machine, run.jobs[name].demand).gpus * hours[name] for name in hours
    )
    model_hours = sum(hours[name] for name in hours if run.jobs[name].demand.weights_gb)
    at_once = case.at_once if plan.config.cluster.is_slurm else max(1, len(run.machine.gpus))
    tasks = list(chain(*pending.values()))
    called = [task for task in tasks if task.cost.judge_calls]
    read = sum(task.cost.judge_prompt_tokens + _shortened(task.cost, case).judged_tokens for task in called)
    written = sum(task.cost.judge_calls * _reply_tokens(plan, task, case) for task in called)
    models = {task.model.id: task.model for task in tasks if task.model and task.kind.loads_model}.values()
    return Budget(
        gpu_hours=gpu_hours,
        model_hours=model_hours,
        wall_hours=_wall_hours(plan, hours, (gpu_hours or model_hours) / at_once, case),
        results_gb=sum(_shortened(task.cost, case).bytes for task in tasks) / 1e9,
        weights_gb=sum(m.size_gb if case.is_dear else STORED_BYTES_A_PARAMETER * m.parameters / 1e9 for m in models),
        judge_input_tokens=read,
        judge_output_tokens=written,
        gpu_price=gpu_hours * case.gpu_hour_price,
        judge_price=(read * case.judge_input_price + written * case.judge_output_price) / 1e6,
    )


def _minutes(plan: Plan, job: Job, tasks: list[Task[Any]], case: Case) -> float:
    config, weights_gb = plan.config, job.demand.weights_gb
    starting = case.starting_minutes + weights_gb / case.loading_gb_a_minute if weights_gb else 0
    return starting + sum(
        (resources.minutes(config, task, _shortened(task.cost, case)) + resources.judging_minutes(config, task))
        / case.share_of_speed
        + resources.calling_minutes(config, task, case.seconds_a_call)
        + resources.arithmetic_minutes(task)
        for task in tasks
    )


def _wall_hours(plan: Plan, hours: dict[str, float], shared_out: float, case: Case) -> float:
    """A run waits for its longest chain of jobs, its devices and its one caller: at best together, at worst in turn."""
    ends: dict[str, float] = {}
    for name, job in plan.run.jobs.items():
        ends[name] = hours.get(name, 0) + max((ends[need] for need in chain(*job.needs.values())), default=0)
    limits = [max(ends.values()), shared_out, sum(hours[name] for name in hours if plan.run.jobs[name].calls_api)]
    return min(sum(limits), sum(hours.values())) if case.is_dear else max(limits)


def _shortened(cost: Cost, case: Case) -> Cost:
    """Return the cost if outputs end before their limit."""
    names = ["generated_tokens", "judged_tokens", *["bytes"] * bool(cost.generated_tokens)]
    return replace(cost, **{name: round(case.share_of_token_limit * getattr(cost, name)) for name in names})


def _reply_tokens(plan: Plan, task: Task[Any], case: Case) -> int:
    return (task.judge or plan.config.judge).max_tokens if case.is_dear else SHORTEST_REPLY_TOKENS
