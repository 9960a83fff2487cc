"""What a computation needs, from its model's size and its work, and what its job asks for on each attempt."""

from collections.abc import Sequence
from itertools import chain
from math import ceil
from typing import Any, NamedTuple

from evalaware.config.schema import Config
from evalaware.dag.machine import Machine
from evalaware.steps.computation import Computation, Cost
from evalaware.steps.software import download_weights

# These are assumptions. A job that proves one wrong is tried again with more.
SPARE_TIME = 2
STARTING_MINUTES = 10
LOADING_GB_A_MINUTE = 10
ARITHMETIC_GB_A_MINUTE = 2
SECONDS_A_CALL = 2
DOWNLOAD_MINUTES = 60
PROCESS_GB = 2
COPIES_OF_INPUTS = 4


class Demand(NamedTuple):
    minutes: float = 0
    weights_gb: float = 0  # 0 for a job that runs no model
    data_gb: float = 0


class Request(NamedTuple):
    gpus: int
    memory_mb: int
    minutes: int


def demand_of(work: Sequence[Computation[Any]]) -> Demand:
    return Demand(sum(map(duration, work)), max(map(_weights_gb, work), default=0), max(map(_data_gb, work), default=0))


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


def runs_a_model(work: Computation[Any]) -> bool:
    return bool((work.local and work.builder.loads_model) or (work.called and work.called.runs_here))


def duration(work: Computation[Any]) -> float:
    waiting = calling_minutes(work) + (DOWNLOAD_MINUTES if work.builder is download_weights else 0)
    return model_minutes(work, work.cost) + arithmetic_minutes(work) + waiting


def model_minutes(work: Computation[Any], cost: Cost) -> float:
    """Return a model's and a judge's time, at two operations a parameter and token and the speeds of `cluster`."""
    cluster, judge, device = work.site.cluster, work.called, work.site.runtime.device
    reading, generating = cluster.speeds(device, work.local.dtype if work.local else "float32")
    generating *= cluster.slow_path_share if work.local and work.local.slow_path else 1
    own = cost.read_tokens / reading + cost.generated_tokens / generating
    judging = judge.parameters * judge.tokens_read(cost.judged_texts, cost.judged_tokens) if judge else 0
    return 2 * ((work.local.parameters if work.local else 0) * own + judging / cluster.speeds(device)[0]) / 1e12 / 60


def calling_minutes(work: Computation[Any], seconds_a_call: float = SECONDS_A_CALL) -> float:
    return work.cost.judge_calls * seconds_a_call / work.judge.concurrency / 60 if work.cost.judge_calls else 0


def arithmetic_minutes(work: Computation[Any]) -> float:
    return sum(entry.cost.bytes for entry in chain(*work.reads.values())) / 1e9 / ARITHMETIC_GB_A_MINUTE


def _weights_gb(work: Computation[Any]) -> float:
    if work.local and work.builder.loads_model:
        return work.local.size_gb
    return 2 * work.called.parameters / 1e9 if work.called else 0


def _with_batch(config: Config, size_gb: float) -> float:
    return 1.1 * size_gb + config.runtime.planned_batch_gb(size_gb)


def _data_gb(work: Computation[Any]) -> float:
    """Activations are read a layer at a time, and other inputs whole."""
    inputs = sum(entry.cost.bytes / entry.about.get("by_layer", 1) for entry in chain(*work.reads.values()))
    return COPIES_OF_INPUTS * (inputs + work.cost.bytes) / 1e9
