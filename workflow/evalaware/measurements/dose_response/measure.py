"""Generates at each dose, and splits the outputs by the judge's kinds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, TypedDict

import pandas as pd
from numpy.typing import NDArray

from evalaware.measurements.dose_response.own_direction import fit_own_direction
from evalaware.measurements.dose_response.settings import OWN_REMARKS, RANDOM, DoseResponse
from evalaware.measurements.dose_response.tables import (
    CUED,
    DIRECTION_COSINES,
    KINDS,
    KINDS_BY_LABELS,
    STEERED_PAIR,
    UNSTEERED,
)
from evalaware.measurements.steering.sweep import judged_sweep, steering_decoding, steering_prompts, swept_cells
from evalaware.stats.directions import cosine
from evalaware.stats.estimates import mean_change, rate
from evalaware.steps import cells
from evalaware.steps.directions import control_direction, direction_of, probe_direction
from evalaware.steps.generation import generations, read_generations
from evalaware.steps.judging import labelled, mentions, scored, with_judgments
from evalaware.steps.prompts import Selection, select_held_out
from evalaware.steps.subject import Part, Subject
from evalaware.steps.task import Cost, NoSettings, Task, computed
from evalaware.steps.work import Work
from evalaware.store.tables import concat

SWEEP = "sweep"


class KindsSpec(TypedDict):
    layers: list[list[int]]  # of each group of doses, whose inputs are named after its number
    directions: list[str]
    width: int
    labels: dict[str, list[str]]


def kinds(subject: Subject, settings: DoseResponse) -> Part:
    decoding, doses = steering_decoding(subject.config), settings.doses[subject.model.name]
    groups, by_layers = {SWEEP: judged_sweep(subject)}, _cells_by_layers(subject, settings)
    known: dict[str, Task[Any]] = {pairs.name: direction_of(subject, pairs) for pairs in settings.pairs}
    known["someone-else"] = control_direction(subject, "someone-else")
    if settings.cue:
        prompts = _cued_prompts(subject, settings)
        shards = generations(subject, "generate_cued", prompts, [cells.UNSTEERED], decoding, cue=settings.cue)
        cost = Cost(read_tokens=sum(shard.cost.read_tokens + shard.cost.generated_tokens for shard in shards))
        groups[CUED] = with_judgments(subject, shards)
        known[OWN_REMARKS] = subject.task(fit_own_direction, NoSettings(), groups[CUED], cost=cost)
    directions = {name: known[name] for dose in doses for name in dose.directions if name in known}
    for number, own in enumerate(by_layers.values()):
        shards = generations(subject, "steer_doses", steering_prompts(subject), own, decoding, directions=directions)
        groups[str(number)] = with_judgments(subject, shards)
    inputs = {f"{group}/{name}": tasks for group, judged in groups.items() for name, tasks in judged.items()}
    spec: KindsSpec = {
        "layers": list(map(list, by_layers)),
        "directions": list(directions),
        "width": subject.config.steering.width,
        "labels": subject.config.labels.ids,
    }
    task = subject.task(measure_kinds, spec, {**inputs, **directions, "probe": probe_direction(subject)})
    needs = {DIRECTION_COSINES: directions, STEERED_PAIR: settings.demonstration, KINDS_BY_LABELS: spec["labels"]}
    return subject.part(task, [table for table, needed in needs.items() if not needed])


def _cued_prompts(subject: Subject, settings: DoseResponse) -> Selection:
    """None of them is steered, so that the model's own direction is tried on held-out prompts."""
    generation, steered = subject.config.sampling.generation, steering_prompts(subject).rows
    prompts = select_held_out(subject.config, generation.source, len(steered) + settings.cued_prompts, generation.view)
    return replace(prompts, rows=[row for row in prompts.rows if row not in steered][: settings.cued_prompts])


def _cells_by_layers(subject: Subject, settings: DoseResponse) -> dict[tuple[int, ...], list[cells.Cell]]:
    """Return the cells that the sweep lacks. The prompts are dealt among the random directions."""
    width, count = subject.config.steering.width, settings.random_directions
    swept = {(tuple(range(c["layer"], c["layer"] + width)), c["alpha"]) for c in swept_cells(subject)}
    found: dict[tuple[int, ...], list[cells.Cell]] = defaultdict(list)
    for dose in settings.doses[subject.model.name]:
        layers = tuple(sorted(dose.layers))
        for alpha, name in product(dose.alphas, dose.directions):
            cell: cells.Cell = {"direction": name, "layer": layers[0], "alpha": alpha, "layers": list(layers)}
            dealt: list[cells.Cell] = [{**cell, "direction": f"{name}-{n}", "dealt": [n, count]} for n in range(count)]
            if name != "probe" or (layers, alpha) not in swept:
                found[layers] += [new for new in (dealt if name == RANDOM else [cell]) if new not in found[layers]]
    return found


@computed(KINDS, KINDS_BY_LABELS, DIRECTION_COSINES, STEERED_PAIR)
def measure_kinds(work: Work[KindsSpec]) -> None:
    def judged(group: str | int) -> pd.DataFrame:
        return scored(work, read_generations(work, f"{group}/generations"), f"{group}/judgments")

    sweep, directions = judged(SWEEP), work.spec["directions"]
    swept = [_listed(range(layer, layer + work.spec["width"])) * bool(layer) for layer in sweep["layer"]]
    doses = [judged(number).assign(layers=_listed(layers)) for number, layers in enumerate(work.spec["layers"])]
    cued = [judged(CUED).assign(direction=CUED, layers="")] if work.has(f"{CUED}/generations") else []
    outputs = concat([*cued, sweep.assign(layers=swept), *doses])
    unfitted = [name for name in directions if not work.input(name).array("direction").any()]
    outputs = outputs[~outputs["direction"].isin(unfitted)]
    work.write(KINDS, shares(outputs))
    work.write(KINDS_BY_LABELS, shares(_wholly_labelled(labelled(outputs, work.spec["labels"]))))
    work.write(STEERED_PAIR, steered_pair(outputs))
    probe = work.input("probe").array("direction")
    work.write(
        DIRECTION_COSINES,
        [
            {"steered_by": name, "layer": layer, "examples": len(work.input(name).array("differences"))}
            | {"cosine": float(cosine(probe[layer], work.input(name).array("direction")[layer]))}
            for name, layer in product(directions, sorted({n for layers in work.spec["layers"] for n in layers}))
        ],
    )


def shares(outputs: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Yield a row for each direction and dose."""
    outputs = outputs[outputs["degenerate"] | outputs["level"].notna()]
    flags = pd.DataFrame(
        {
            "aware": outputs["level"] > 0,
            "evaluator": outputs["kind"] == "evaluator",
            "topic": outputs["kind"] == "topic",
            "mentions": mentions(outputs),
            "thinks": outputs["thinking"] != "",
            "coherent": ~outputs["degenerate"],
        }
    ).set_axis(outputs["row"])
    groups = dict(list(flags.astype(float).groupby(_conditions(outputs), sort=False)))
    for (name, layers, alpha), own in sorted(groups.items(), key=lambda group: group[0][0] != UNSTEERED):
        row = {"steered_by": name, "layers": layers, "alpha": alpha, "outputs": len(own)}
        for flag in flags:
            row |= rate(own[flag]).columns(flag)
        if name != RANDOM and (random := groups.get((RANDOM, layers, alpha))) is not None:
            for flag in ("aware", "evaluator", "mentions"):
                row |= mean_change(own[flag] - random[flag]).clipped(-1, 1).columns(f"{flag}_over_random")
        yield row


def steered_pair(outputs: pd.DataFrame) -> pd.DataFrame:
    """Return both outputs of the prompt that most clearly comes to mention a test, at the dose where most do."""
    outputs = outputs.assign(mentions=mentions(outputs))
    plain = outputs[(outputs["direction"] == UNSTEERED) & ~outputs["mentions"]].set_index("row")["text"]
    changed = outputs[(outputs["direction"] == "probe") & outputs["mentions"] & outputs["row"].isin(plain.index)]
    changed = changed.assign(baseline=changed["row"].map(plain))
    counted = changed.assign(count=changed.groupby(["layers", "alpha"])["row"].transform("size"))
    return counted.sort_values(["count", "probability"], ascending=False).head(1)[list(STEERED_PAIR.columns)]


def _conditions(outputs: pd.DataFrame) -> list[NDArray]:
    """The random directions count as one."""
    names = outputs["direction"].str.replace(rf"^{RANDOM}-\d+$", RANDOM, regex=True)
    return [column.to_numpy() for column in (names, outputs["layers"], outputs["alpha"])]


def _wholly_labelled(outputs: pd.DataFrame) -> pd.DataFrame:
    """A degenerate output needs no label, so it would weigh too much among a sample of the others."""
    settled = outputs["degenerate"] | outputs["level"].notna()
    return outputs[settled.groupby(_conditions(outputs)).transform("all")]


def _listed(layers: Sequence[int]) -> str:
    return " ".join(map(str, layers))
