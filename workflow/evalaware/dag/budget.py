"""What the rest of a run will take, in a cheap case and in a dear one."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, Self

from evalaware.config.estimate import Estimate
from evalaware.dag import resources
from evalaware.dag.arguments import calls_api
from evalaware.dag.forecast import Forecast, PlannedJob
from evalaware.steps.computation import Computation, Cost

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


def budgets(forecast: Forecast, jobs: Collection[PlannedJob]) -> tuple[Budget, Budget]:
    cheap, dear = (Case.of(forecast.config.estimate, is_dear=is_dear) for is_dear in (False, True))
    return _budget(forecast, jobs, cheap), _budget(forecast, jobs, dear)


def _budget(forecast: Forecast, jobs: Collection[PlannedJob], case: Case) -> Budget:
    config, pending = forecast.config, {job: forecast.pending[job] for job in jobs if job in forecast.pending}
    hours = {job: _minutes(job, work, case) / 60 for job, work in pending.items()}
    gpu_hours = sum(resources.request(config, forecast.machine, job.demand).gpus * hours[job] for job in hours)
    model_hours = sum(hours[job] for job in hours if job.demand.weights_gb)
    at_once = case.at_once if config.cluster.is_slurm else max(1, len(forecast.machine.gpus))
    every = list(chain(*pending.values()))
    called = [work for work in every if work.cost.judge_calls]
    read = sum(work.cost.judge_prompt_tokens + _shortened(work.cost, case).judged_tokens for work in called)
    written = sum(w.cost.judge_calls * (w.judge.max_tokens if case.is_dear else SHORTEST_REPLY_TOKENS) for w in called)
    models = {work.local.id: work.local for work in every if work.local and work.builder.loads_model}.values()
    return Budget(
        gpu_hours=gpu_hours,
        model_hours=model_hours,
        wall_hours=_wall_hours(forecast, hours, (gpu_hours or model_hours) / at_once, case),
        results_gb=sum(_shortened(work.cost, case).bytes for work in every) / 1e9,
        weights_gb=sum(m.size_gb if case.is_dear else STORED_BYTES_A_PARAMETER * m.parameters / 1e9 for m in models),
        judge_input_tokens=read,
        judge_output_tokens=written,
        gpu_price=gpu_hours * case.gpu_hour_price,
        judge_price=(read * case.judge_input_price + written * case.judge_output_price) / 1e6,
    )


def _minutes(job: PlannedJob, pending: list[Computation[Any]], case: Case) -> float:
    starting = case.starting_minutes + job.demand.weights_gb / case.loading_gb_a_minute if job.demand.weights_gb else 0
    return starting + sum(
        resources.model_minutes(work, _shortened(work.cost, case)) / case.share_of_speed
        + resources.calling_minutes(work, case.seconds_a_call)
        + resources.arithmetic_minutes(work)
        for work in pending
    )


def _wall_hours(forecast: Forecast, hours: dict[PlannedJob, float], shared_out: float, case: Case) -> float:
    """A run waits for its longest chain of jobs, its devices and its one caller: at best together, at worst in turn."""
    ends: dict[PlannedJob, float] = {}
    for job in forecast.jobs:
        ends[job] = hours.get(job, 0) + max((ends[need] for need in job.needs), default=0)
    limits = [max(ends.values()), shared_out, sum(hours[job] for job in hours if calls_api(job.members))]
    return min(sum(limits), sum(hours.values())) if case.is_dear else max(limits)


def _shortened(cost: Cost, case: Case) -> Cost:
    """Return the cost if outputs end before their limit."""
    names = ["generated_tokens", "judged_tokens", *(["bytes"] if cost.generated_tokens else [])]
    return cost._replace(**{name: round(case.share_of_token_limit * getattr(cost, name)) for name in names})
