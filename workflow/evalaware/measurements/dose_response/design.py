"""The directions and doses that are compared, and the prompts that say outright that they are a test."""

from collections import defaultdict
from collections.abc import Callable
from itertools import chain, product
from typing import Any

from evalaware.config.library import Library
from evalaware.config.schema import Config
from evalaware.errors import UserError
from evalaware.measurements.dose_response import tables
from evalaware.measurements.dose_response.settings import (
    BUILT_IN,
    OWN_REMARKS,
    RANDOM,
    WITHOUT_TOKENS,
    Dose,
    DoseResponse,
)
from evalaware.measurements.steering import design as steering
from evalaware.steps.cells import EQUAL_KL, Cell, sweep_cells
from evalaware.steps.directions import with_control_pairs
from evalaware.steps.prompts import Selection, select_for_generation
from evalaware.steps.resolve import Resolver
from evalaware.steps.subject import Subject


def expand(values: dict[str, Any], library: Library) -> None:
    own = values["dose_response"]
    try:
        named = [name for doses in own["doses"].values() for dose in doses for name in dose["directions"]]
    except (AttributeError, KeyError, TypeError):
        return  # validation names the fault
    own["pairs"] = [library.load("pairs", name) for name in dict.fromkeys(named) if name not in BUILT_IN]


def applies(config: Config) -> bool:
    """A demonstration's doses were chosen for the configured weights, whose pins are lost when others take the name."""
    own = config.get("dose_response")
    has_model = any(model.name in own.doses and model.depth > 1 for model in config.models)
    is_alone = not any(config.get(name) for name in config.model_extra or {} if name != "dose_response")
    return not own.demonstration or (has_model and is_alone and config.judge.gives_kinds)


def resolved(config: Config, resolver: Resolver) -> dict[str, Any]:
    return {"dose_response.pairs": list(map(resolver.pairs, config.get("dose_response.pairs")))}


def check(config: Config) -> None:
    own: DoseResponse = config.get("dose_response")
    for model in config.models:
        for dose in own.doses.get(model.name, []):
            if not config.judge.gives_kinds:
                raise UserError(f"dose_response needs a judge that gives kinds, and {config.judge.name} gives none.")
            if not own.cue and OWN_REMARKS in dose.directions:
                raise UserError(f"dose_response: {OWN_REMARKS} is fitted on the outputs after a `cue`. Give one.")
            if own.random_match == "kl" and (dose.layers[1:] or config.steering.width > 1):
                raise UserError("dose_response.random_match=kl needs doses of one layer each, and steering.width=1.")
            if max(dose.layers) > model.depth:
                raise UserError(f"Cannot steer layer {max(dose.layers)}: {model.name} has layers 1 to {model.depth}.")


def pair_sets(subject: Subject) -> list[str]:
    """Return the sets of variants that give the model's other directions."""
    return [f"dose-{name}" for name in directions(subject) if name not in (OWN_REMARKS, WITHOUT_TOKENS)]


def variants(config: Config) -> dict[str, dict[str, Config]]:
    sets = {pairs.name: config.changed({"pairs": pairs}) for pairs in config.get("dose_response.pairs")}
    return {f"dose-{name}": {name: own} for name, own in (sets | with_control_pairs(config, "someone-else")).items()}


def is_dosed(subject: Subject) -> bool:
    return subject.model.name in subject.config.get("dose_response.doses")


def doses(subject: Subject) -> list[Dose]:
    return subject.config.get("dose_response.doses").get(subject.model.name, [])


def directions(subject: Subject) -> list[str]:
    """Return those beside the probe and the random ones."""
    named = dict.fromkeys(name for dose in doses(subject) for name in dose.directions)
    return [name for name in named if name not in ("probe", RANDOM)]


def cued_prompts(subject: Subject) -> Selection:
    """None of them is steered, so that the model's own direction is tried on held-out prompts."""
    steered, count = steering.prompts(subject).rows, subject.config.get("dose_response.cued_prompts")
    in_order = subject.config.changed({"sampling.generation.prompt_seed": None})
    prompts = select_for_generation(in_order, len(steered) + count)
    return prompts.with_rows([row for row in prompts.rows if row not in steered][:count])


def cells(subject: Subject) -> list[list[Cell]]:
    """Return the cells that the sweep lacks, in a set for each choice of layers. Random ones share the prompts."""
    width, randoms = subject.config.steering.width, random_directions(subject)
    matched = EQUAL_KL if matched_cells(subject) else ""
    swept = {(tuple(range(c["layer"], c["layer"] + width)), c["alpha"]) for c in steering.swept_cells(subject)}
    found: dict[tuple[int, ...], list[Cell]] = defaultdict(list)
    for dose in doses(subject):
        layers = tuple(sorted(dose.layers))
        for alpha, name in product(dose.alphas, dose.directions):
            cell: Cell = {"direction": name, "layer": layers[0], "alpha": alpha, "layers": list(layers)}
            names = [own + matched for own in randoms] if name == RANDOM else [name]
            among = dose.every * len(names)
            dealt: list[Cell] = [
                {**cell, "direction": own, "dealt": [dose.every * place, among]} for place, own in enumerate(names)
            ]
            if name != "probe" or (layers, alpha) not in swept:
                wanted = dealt if name == RANDOM or among > 1 else [cell]
                found[layers] += [new for new in wanted if new not in found[layers]]
    return list(found.values())


def random_directions(subject: Subject) -> list[str]:
    return [f"{RANDOM}-{number}" for number in range(subject.config.get("dose_response.random_directions"))]


def matched_cells(subject: Subject) -> list[Cell]:
    """Return the probe's cells in which the random directions are scaled to its KL divergence."""
    is_matched = subject.config.get("dose_response.random_match") == "kl"
    with_random = [dose for dose in doses(subject) if is_matched and RANDOM in dose.directions]
    cells = (cell for dose in with_random for cell in sweep_cells(dose.layers, dose.alphas))
    return list({(cell["layer"], cell["alpha"]): cell for cell in cells}.values())


def compared_cells(subject: Subject) -> list[Cell]:
    """Return those whose KL divergence is reported: every direction of a dose at which the random ones are matched."""
    matched = {(cell["layer"], cell["alpha"]) for cell in matched_cells(subject)}
    others: list[Cell] = [
        {"direction": cell["direction"], "layer": cell["layer"], "alpha": cell["alpha"]}
        for cell in chain(*cells(subject))
        if (cell["layer"], cell["alpha"]) in matched and cell["direction"] != "probe"
    ]
    return [*matched_cells(subject), *others]


def has_direction(name: str) -> Callable[[Subject], bool]:
    return lambda subject: name in directions(subject)


def layers(subject: Subject) -> list[int]:
    return sorted({layer for own in cells(subject) for layer in own[0]["layers"]})


def empty_tables(subject: Subject) -> list[str]:
    own: DoseResponse = subject.config.get("dose_response")
    needs = {
        tables.KINDS_BY_LABELS: subject.config.labels.ids,
        tables.DOSE_CONTRASTS: not own.demonstration,
        tables.DOSE_OUTPUTS: own.list_outputs,
        tables.DOSE_DIVERGENCES: matched_cells(subject),
        tables.DIRECTION_COSINES: directions(subject),
        tables.PROMOTED_TOKENS: WITHOUT_TOKENS in directions(subject),
        tables.STEERED_PAIR: own.demonstration,
    }
    return [table.name for table, needed in needs.items() if not needed]
