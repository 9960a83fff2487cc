"""`evalaware plan`: what a run would cost, and what it could not decide."""

from collections.abc import Iterable, Iterator
from itertools import chain
from operator import attrgetter

from rich.console import Console
from rich.table import Column, Table

from evalaware.dag.budget import SHORTEST_REPLY_TOKENS, Budget, budgets
from evalaware.dag.contents import contents_of
from evalaware.dag.forecast import Forecast, PlannedJob
from evalaware.dag.handover import forecast_of
from evalaware.dag.monitor import SHARED
from evalaware.dag.resources import gpus_needed
from evalaware.measurements import hooks, known_tables
from evalaware.simulation.sizing import warnings
from evalaware.steps.computation import Cost
from evalaware.study.config import StudyConfig, resolve

COLUMNS = ["jobs to run", "jobs cached", "tokens read", "tokens generated", "judge calls", "GPUs a job"]


def show_plan(config: StudyConfig) -> None:
    notes: list[str] = []
    plan = forecast_of(config := resolve(config, online=False, notes=notes, pricing=True))
    notes += [*_device_notes(plan), *chain(*(own(config) for own in hooks(config, "notes")))]
    console = Console(width=120, markup=False, highlight=False)
    console.print(_work_table(plan), "", _budget_table(plan))
    if sum(work.cost.judge_calls for work in chain(*plan.pending.values())) > config.judge_budget:
        notes.append(f"The run would refuse to start: judge_budget is {config.judge_budget:,}.")
    print(
        "",
        "The counts by model are upper limits: every output reaches its limit, no text repeats, and a token is 4 "
        "characters.",
        "The ranges rest on the settings under `estimate`, whose prices are guesses. Put in your own.",
        *dict.fromkeys(notes),
        sep="\n",
        flush=True,
    )
    tables = [known_tables(config)[name] for name in contents_of(plan).tables]
    for number, warning in enumerate(warnings(config, tables)):
        if not number:
            print("\nWarning: in simulation with the paper's effects, this run cannot decide these claims.")
        print(f"  {warning}", flush=True)


def _device_notes(plan: Forecast) -> Iterator[str]:
    cluster = plan.config.cluster
    if slow := [model.name for model in plan.config.models if model.slow_path]:
        yield f"On the slow path, {', '.join(slow)} is taken to generate at {cluster.slow_path_share:g} of the speed."
    if not cluster.is_slurm and not cluster.uses_gpus("auto"):
        yield "This machine has no GPU. To price one that has, add cluster.gpus_per_node=1."


def _work_table(plan: Forecast) -> Table:
    jobs, on_gpus = plan.jobs, bool(plan.machine.gpus)
    names = [*COLUMNS, "GPU hours" if on_gpus else "model hours"]
    columns = [Column(name.replace(" ", "\n", 1), justify="right") for name in names]
    table = Table("", *columns, box=None, pad_edge=False)
    sizes = {model.name: gpus_needed(plan.config, model.size_gb) for model in plan.config.models}

    def cells(owner: str, own: list[PlannedJob]) -> list[str]:
        pending = [plan.pending[job] for job in own if job in plan.pending]
        cost = Cost(*map(sum, zip(*(work.cost for work in chain(*pending)), strict=True)))
        counts = [len(pending), len(own) - len(pending), cost.read_tokens, cost.generated_tokens, cost.judge_calls]
        hours = _span(map(attrgetter("gpu_hours" if on_gpus else "model_hours"), budgets(plan, own)))
        return [owner, *(f"{count:,}" for count in counts), str(sizes.get(owner, "")), hours]

    for owner in dict.fromkeys([*plan.config.model_names, *sorted(map(owner_of, jobs), key=SHARED.__eq__)]):
        table.add_row(*cells(owner, [job for job in jobs if owner_of(job) == owner]))
    table.add_row(*cells("total", jobs), style="bold")
    return table


def _budget_table(plan: Forecast) -> Table:
    cluster, on_gpus = plan.config.cluster, bool(plan.machine.gpus)
    ends, dtypes = budgets(plan, plan.jobs), [model.dtype for model in plan.config.models] or ["float32"]
    speeds = sorted({cluster.speeds(plan.config.runtime.device, dtype) for dtype in dtypes})
    reading, generating = (" or ".join(f"{speed:.3g}" for speed in own) for own in zip(*speeds, strict=True))
    found = {name: _span(getattr(end, name) for end in ends) for name in Budget._fields}
    given = {name: f"{low:g} to {high:g}" for name, (low, high) in plan.config.estimate}
    has_calls = any(end.judge_output_tokens for end in ends)
    table = Table(Column("", no_wrap=True), Column("range", no_wrap=True), "assuming", box=None, pad_edge=False)
    table.add_row(
        "GPU hours" if on_gpus else "Model hours",
        found["gpu_hours" if on_gpus else "model_hours"],
        f"Outputs reach {given['share_of_token_limit']} of their limit. A token costs 2 operations a parameter, at "
        f"{given['share_of_speed']} times {reading} TFLOP/s reading and {generating} "
        f"generating. A job starts in {given['starting_minutes']} minutes and loads {given['loading_gb_a_minute']} "
        "GB a minute." + (f" A GPU has {plan.machine.gpu_memory_gb:g} GB." if on_gpus else ""),
    )
    at_once = f"{given['at_once']} {'GPUs' if on_gpus else 'jobs'} at once"
    waiting = f"{at_once if cluster.is_slurm else 'This machine alone'}, with no queue, download or retry."
    if has_calls:
        waiting += f" A judge answers {plan.config.judge.concurrency} calls at once, in {given['seconds_a_call']} s."
    table.add_row("Wall hours", found["wall_hours"], waiting)
    table.add_row("Results, GB", found["results_gb"], "Activations in float32, and every output.")
    table.add_row("Weights, GB", found["weights_gb"], "None is downloaded yet. They are stored in 16 bits, or as run.")
    if has_calls:
        table.add_row("Judge tokens in", found["judge_input_tokens"], "Each call holds a rubric, a prompt and a text.")
        replies = f"From {SHORTEST_REPLY_TOKENS} tokens a reply up to the judge's max_tokens."
        table.add_row("Judge tokens out", found["judge_output_tokens"], replies)
        prices = f"{given['judge_input_price']} for a million tokens in, and {given['judge_output_price']} out."
        table.add_row("Judge cost, $", found["judge_price"], prices)
    if on_gpus:
        table.add_row("GPU cost, $", found["gpu_price"], f"{given['gpu_hour_price']} for a GPU hour.")
    if on_gpus and has_calls:
        table.add_row("Total cost, $", _span(end.gpu_price + end.judge_price for end in ends), "", style="bold")
    return table


def _span(ends: Iterable[float]) -> str:
    """Two digits are all that the assumptions can bear."""
    rounded = dict.fromkeys(float(f"{end:.2g}") for end in ends)
    return " to ".join(
        f"{end:,.0f}" if end >= 10 else f"{end:g}" if end >= 0.01 or not end else "<0.01" for end in rounded
    )


def owner_of(job: PlannedJob) -> str:
    return job.members[0].labels.get("model", SHARED)
