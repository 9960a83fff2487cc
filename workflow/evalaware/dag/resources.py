"""What a task needs, from its model's size and its work, and what its job asks for on each attempt."""

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING, Any, NamedTuple

from evalaware.config.schema import Config
from evalaware.dag.machine import Machine
from evalaware.dag.run import Demand

if TYPE_CHECKING:
    from evalaware.steps.task import Cost, Task

# These are assumptions. A job that proves one wrong is tried again with more.
SPARE_TIME = 2
STARTING_MINUTES = 10
LOADING_GB_A_MINUTE = 10
ARITHMETIC_GB_A_MINUTE = 2
SECONDS_A_CALL = 2
DOWNLOAD_MINUTES = 60
PROCESS_GB = 2
COPIES_OF_INPUTS = 4
JUDGE_PARAMETERS = {"classifier": 0.3e9, "entailment": 0.5e9, "cascade": 3.1e9, "local": 8e9}
TOKENS_A_JUDGED_TEXT = 2000
TOKENS_A_SCREENED_TEXT = 100  # the cascade's model reads two sentences at most, after instructions that all texts share


def demand_of(config: Config, tasks: Sequence["Task[Any]"]) -> Demand:
    return Demand(
        minutes=sum(duration(config, task) for task in tasks),
        weights_gb=max(map(_weights_gb, tasks), default=0),
        data_gb=max(map(_data_gb, tasks), default=0),
    )


class Request(NamedTuple):
    gpus: int
    memory_mb: int
    minutes: int


def request(config: Config, machine: Machine, demand: Demand, attempt: int = 1) -> Request:
    """The nth attempt asks for n times as much, up to one machine and the wall time."""
    model_gb = _with_batch(config, demand.weights_gb) if demand.weights_gb else 0
    gpus = min(ceil(attempt * model_gb / machine.gpu_memory_gb), len(machine.gpus))
    # Weights pass through main memory on their way to a GPU, a part at a time.
    memory_gb = attempt * (PROCESS_GB + demand.data_gb + (model_gb / 2 if gpus else model_gb))
    time = attempt * ceil(STARTING_MINUTES + demand.weights_gb / LOADING_GB_A_MINUTE + SPARE_TIME * demand.minutes)
    return Request(gpus, ceil(1000 * min(memory_gb, machine.memory_gb)), min(time, config.cluster.max_minutes or time))


def gpus_needed(config: Config, size_gb: float) -> int:
    return ceil(_with_batch(config, size_gb) / config.cluster.gpu_memory_gb)


def minutes(config: Config, task: "Task[Any]", cost: "Cost | None" = None) -> float:
    """Return model time, at two operations for each parameter and token and the speeds that `cluster` assumes."""
    if task.model is None:
        return 0.0
    cluster, cost = config.cluster, cost or task.cost
    tokens_per_tflops = cost.read_tokens / cluster.read_tflops + cost.generated_tokens / cluster.generate_tflops
    return 2 * task.model.parameters * tokens_per_tflops / 1e12 / 60


def judging_minutes(config: Config, task: "Task[Any]") -> float:
    kind, cost = task.judge.kind if task.judge else None, task.cost
    tokens = cost.judged_texts * (TOKENS_A_SCREENED_TEXT if kind == "cascade" else TOKENS_A_JUDGED_TEXT)
    if kind == "classifier" and cost.judged_tokens:  # it reads each sentence once
        tokens = cost.judged_tokens
    return 2 * _judge_parameters(task) * tokens / config.cluster.read_tflops / 1e12 / 60


def calling_minutes(config: Config, task: "Task[Any]", seconds_a_call: float = SECONDS_A_CALL) -> float:
    return task.cost.judge_calls * seconds_a_call / (task.judge or config.judge).concurrency / 60


def arithmetic_minutes(task: "Task[Any]") -> float:
    return sum(need.cost.bytes for need in task.needs) / 1e9 / ARITHMETIC_GB_A_MINUTE


def duration(config: Config, task: "Task[Any]") -> float:
    working = minutes(config, task) + judging_minutes(config, task) + calling_minutes(config, task)
    return working + arithmetic_minutes(task) + DOWNLOAD_MINUTES * (task.rule == "download_weights")


def _judge_parameters(task: "Task[Any]") -> float:
    return JUDGE_PARAMETERS.get(task.judge.kind, 0) if task.judge else 0


def _weights_gb(task: "Task[Any]") -> float:
    return task.model.size_gb if task.model and task.kind.loads_model else 2 * _judge_parameters(task) / 1e9


def _with_batch(config: Config, size_gb: float) -> float:
    return 1.1 * size_gb + config.runtime.planned_batch_gb(size_gb)


def _data_gb(task: "Task[Any]") -> float:
    """Activations are read a layer at a time, and other inputs whole."""
    inputs = sum(
        need.cost.bytes / (need.model.depth if need.model and "readouts" in need.spec else 1) for need in task.needs
    )
    return COPIES_OF_INPUTS * (inputs + task.cost.bytes) / 1e9
