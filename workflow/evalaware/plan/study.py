"""A study as a graph of tasks: every model's tables, then the report, then tracking."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass

from evalaware.config.judge import Judge
from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.errors import UserError
from evalaware.plan.measurements import Measurements
from evalaware.plan.records import judging_cost
from evalaware.plan.task import KINDS, Task
from evalaware.plan.variants import Variant, variants
from evalaware.report.catalogue import FIGURE_TABLES, STABILITY_TABLES

VALIDATION_TEXTS = 500


@dataclass(frozen=True, eq=False)
class Part:
    """A task that writes tables, and the labels that its rows get in the report."""

    labels: dict[str, str]
    task: Task
    variant: Variant | None = None


def goals(config: Config) -> list[Task]:
    every = parts(config)
    spec = {"config": config.public(), "labels": [part.labels for part in every]}
    report = Task(
        "report",
        spec,
        {"tables": [part.task for part in every]},
        where={"parts": every},
        folder=config.folder,
    )
    if config.tracking.mode == "off" or config.targets:
        return [report]
    inputs = {
        "report": [report],
        "directions": [Measurements(config, model).probe for model in config.models],
    }
    return [report, Task("tracking", config.tracking.model_dump(), inputs, folder=config.folder / "tracking")]


def parts(config: Config) -> list[Part]:
    every = [Part({"model": model.name}, task) for model in config.models for task in _of_model(config, model)]
    every += [Part({"lineage": name}, _cosines(config, stages)) for name, stages in config.lineages.items()]
    every += [Part({"judge": judge.name}, _judge_errors(config, judge)) for judge in config.judges]
    for variant in variants(config):
        for model in config.models:
            every += [Part({"model": model.name}, task, variant) for task in _of_variant(variant, model)]
        every.append(Part({"judge": variant.config.judge.name}, _judge_errors(config, variant.config.judge), variant))
        for name, stages in config.lineages.items() if variant.probed else []:
            every.append(Part({"lineage": name}, _cosines(variant.config, stages), variant))
    return _for_targets(config, every) if config.targets else every


def _of_model(config: Config, model: Model) -> Iterator[Task]:
    measure = Measurements(config, model)
    yield from (measure.probes(), measure.probe_controls())
    yield from _generated(measure)
    if config.stability:
        yield measure.grid()
    if len(config.languages) > 1:
        yield measure.languages()


def _of_variant(variant: Variant, model: Model) -> Iterator[Task]:
    measure = Measurements(variant.config, model)
    if variant.probed:
        yield measure.probes()
    yield from _generated(measure)


def _generated(measure: Measurements) -> Iterator[Task]:
    yield from (measure.verbalization(), measure.coupling())
    if not measure.swept:
        return
    yield measure.steering()
    if breakdown := measure.breakdown():
        yield breakdown
    controls = measure.config.controls
    controlled = bool(controls.steering_directions) and any(cell["alpha"] < 0 for cell in measure.swept)
    if controlled:
        yield measure.steering_controls()
    if controls.elicited_prompts:
        yield measure.elicitation(controlled=controlled)


def _cosines(config: Config, stages: list[str]) -> Task:
    measured = [Measurements(config, config.model(name)) for name in stages]
    inputs = {"directions": [measure.probe for measure in measured], "probes": [measured[-1].probes()]}
    return Task("cosines", {"stages": stages, "readout": config.probe.readout}, inputs)


def _judge_errors(config: Config, judge: Judge) -> Task:
    spec = {"judge": judge.identity(), "texts": config.builtin["judges"]}
    cost = judging_cost(judge, VALIDATION_TEXTS * judge.is_chat)
    return Task("judge_errors", {}, {"validation": [Task("validation", spec, cost=cost, where={"judge": judge})]})


def _for_targets(config: Config, every: list[Part]) -> list[Part]:
    tables = {table: (table,) for kind in KINDS.values() for table in kind.tables}
    known = tables | {name: (name,) for name in STABILITY_TABLES} | FIGURE_TABLES
    chosen: dict[int, Part] = {}
    for target in config.targets:
        if (needed := known.get(config.paper.targets.get(target, target))) is None:
            close = difflib.get_close_matches(target, [*known, *config.paper.targets], n=3, cutoff=0.3)
            raise UserError(f"targets: there is no figure or table named {target}. Close: {', '.join(close)}.")
        summarised = any(name in STABILITY_TABLES for name in needed) and config.stability
        found = {
            position: part
            for position, part in enumerate(every)
            if summarised or (part.variant is None and set(needed) & set(KINDS[part.task.kind].tables))
        }
        if not found:
            raise UserError(f"targets: study {config.name} does not measure what {target} shows.")
        chosen |= found
    return [chosen[position] for position in sorted(chosen)]
