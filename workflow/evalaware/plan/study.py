"""A study as a graph of tasks: every model's tables, then the report, then tracking."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass

from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.errors import UserError
from evalaware.plan.audit import audit_report
from evalaware.plan.behaviour import behaviour_tasks
from evalaware.plan.measurements import Measurements
from evalaware.plan.records import judge_errors
from evalaware.plan.task import KINDS, Task
from evalaware.plan.training import training_tasks
from evalaware.plan.variants import Variant, variants
from evalaware.report.catalogue import FIGURE_TABLES, STABILITY_TABLES


@dataclass(frozen=True, eq=False)
class Part:
    """A task that writes tables, and the labels that its rows get in the report."""

    labels: dict[str, str]
    task: Task
    variant: Variant | None = None


def goals(config: Config) -> list[Task]:
    if config.audit:
        return [audit_report(config, config.audit)]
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
    if config.behaviour:
        every = [Part(labels, task) for labels, task in behaviour_tasks(config, config.behaviour)]
    else:
        every = [Part({"model": model.name}, task) for model in config.models for task in _of_model(config, model)]
    if config.training:
        every += [Part(labels, task) for labels, task in training_tasks(config, config.training)]
    every += [Part({"lineage": name}, _cosines(config, stages)) for name, stages in config.lineages.items()]
    every += [Part({"judge": judge.name}, judge_errors(config, judge)) for judge in config.judges]
    every += _variant_parts(config)
    return _for_targets(config, every) if config.targets else every


def _of_model(config: Config, model: Model) -> Iterator[Task]:
    measure = Measurements(config, model)
    yield from (measure.probes(), measure.probe_controls())
    if not config.training or config.training.planted:
        yield from _generated(measure)
    if config.stability:
        yield measure.grid()
    if len(config.languages) > 1:
        yield measure.languages()


def _variant_parts(config: Config) -> Iterator[Part]:
    """A variant counts only towards what it can change: tables that are the reference's own are left out."""
    of_reference: set[str] = set()
    for variant in variants(config):
        own = variant.config
        found = [
            Part({"model": model.name}, task, variant) for model in own.models for task in _of_variant(variant, model)
        ]
        if variant.probed:
            found += [Part({"lineage": name}, _cosines(own, stages), variant) for name, stages in own.lineages.items()]
        yield from (part for part in found if part.task.key not in of_reference)
        yield Part({"judge": own.judge.name}, judge_errors(own, own.judge), variant)
        of_reference = of_reference or {part.task.key for part in found}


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
