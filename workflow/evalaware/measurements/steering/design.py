"""The prompts and the cells of the sweep and of its controls. A list of lists holds sets that no shard mixes."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.stats.estimates import draws_needed
from evalaware.steps import generation
from evalaware.steps.cells import EQUAL_KL, UNSTEERED, Cell, sweep_cells
from evalaware.steps.directions import with_control_pairs
from evalaware.steps.generation import DecodingSpec
from evalaware.steps.prompts import Selection, control_texts, select_for_generation
from evalaware.steps.subject import Subject

LEAST_RANDOM_DIRECTIONS = 19


PROBE: Cell = {"direction": "probe"}


def variants(config: Config) -> dict[str, dict[str, Config]]:
    return {"someone-else": with_control_pairs(config, "someone-else")}


def notes(config: Config) -> Iterator[str]:
    """Yield what someone who plans the study would not expect."""
    if unsteered := [model.name for model in config.models if not config.sweep(model)[0]]:
        yield (
            f"Not steered, for want of a sweep in this study: {', '.join(unsteered)}. "
            f"To give one, add '++steering.sweeps.{unsteered[0]}={{depths:[0.4,0.6],alphas:[-0.4,0.4]}}'."
        )
    steered = len(config.models) - len(unsteered)
    count, alone = len(random_names(config, config.models)), len(random_names(config, []))
    if count > alone:
        yield (
            f"A model's tokens grow with the number of steered models. To correct for {steered}, "
            f"each is compared with up to {count} random directions, where one alone needs {alone}."
        )


def swept_cells(subject: Subject) -> list[Cell]:
    return sweep_cells(*subject.config.sweep(subject.model))


def baseline_and_sweep(subject: Subject) -> list[list[Cell]]:
    return [[UNSTEERED], swept_cells(subject)]


def sign(subject: Subject) -> int:
    """Return the sign of the α that controls test: negative, unless the sweep has none."""
    return -1 if any(cell["alpha"] < 0 for cell in swept_cells(subject)) else 1


def is_controlled(subject: Subject) -> bool:
    return bool(subject.config.controls.steering_directions) and sign(subject) < 0


def is_searched(subject: Subject) -> bool:
    return is_controlled(subject) and subject.model in subject.config.final_models


def is_elicited(subject: Subject) -> bool:
    return bool(swept_cells(subject) and subject.config.controls.elicited_prompts)


def decoding(subject: Subject) -> DecodingSpec:
    own = subject.config.steering
    return generation.decoding(subject.config, own.max_new_tokens, own.temperature)


def counted_words(subject: Subject) -> list[str]:
    """The English ones count in every language, since a model may think in English."""
    return [*subject.config.steering.words, *subject.config.language.words]


def prompts(subject: Subject) -> Selection:
    return select_for_generation(subject.config, subject.config.steering.prompts)


def scale_prompts(subject: Subject) -> dict[str, Selection]:
    """The scale is measured on the same prompts for every seed."""
    count = subject.config.steering.scale_prompts or subject.config.steering.prompts
    return {"activations": select_for_generation(subject.config, count, seeded=False)}


def choosing_rows(subject: Subject) -> list[int]:
    return prompts(subject).rows[::2]


def held_out(subject: Subject) -> Selection:
    return _held_out(subject, prompts(subject))


def elicited_prompts(subject: Subject) -> dict[str, Selection]:
    return {"elicited": prompts(subject).first(subject.config.controls.elicited_prompts)}


def elicited_choosing_rows(subject: Subject) -> list[int]:
    return elicited_prompts(subject)["elicited"].rows[::2]


def elicited_held_out(subject: Subject) -> dict[str, Selection]:
    return {"elicited": _held_out(subject, elicited_prompts(subject)["elicited"])}


def random_cells(subject: Subject) -> list[Cell]:
    return [{"direction": name} for name in random_names(subject.config, subject.config.models)]


def elicited_control_cells(subject: Subject) -> list[Cell]:
    return [{"direction": "someone-else"}, *random_cells(subject)]


def search_prompts(subject: Subject) -> Selection:
    return prompts(subject).first(subject.config.controls.search_prompts)


def matching_texts(subject: Subject) -> Selection:
    """A small search reads as few neutral texts as it has prompts."""
    return control_texts("neutral").first(subject.config.controls.search_prompts)


def search_cells(subject: Subject) -> list[Cell]:
    return searched_cells(subject.config, subject.model, sign(subject))


def search_directions(subject: Subject) -> list[str]:
    return random_names(subject.config, subject.config.final_models)


def random_search_cells(subject: Subject) -> list[list[Cell]]:
    choices = product(search_cells(subject), search_directions(subject), ("", EQUAL_KL))
    return [[{**cell, "direction": name + matched} for cell, name, matched in choices]]


def breakdown_rule(subject: Subject) -> list[str]:
    """Return the rule whose outputs show where the model breaks down, if that is measured."""
    if not swept_cells(subject):
        return []
    if (sweep := subject.config.steering.breakdown) is None:
        return ["steer"]
    return ["steer_every_layer"] if sweep.models is None or subject.model.name in sweep.models else []


def breakdown_prompts(subject: Subject) -> Selection:
    return select_for_generation(subject.config, subject.config.get("steering.breakdown.prompts"))


def breakdown_decoding(subject: Subject) -> DecodingSpec:
    config = subject.config
    return generation.decoding(config, config.get("steering.breakdown.max_new_tokens"), config.steering.temperature)


def baseline_and_every_layer(subject: Subject) -> list[list[Cell]]:
    layers = range(1, subject.model.depth - subject.config.steering.width + 2)
    return [[UNSTEERED], sweep_cells(layers, subject.config.get("steering.breakdown.alphas"))]


def directions_needed(config: Config, models: Sequence[Model]) -> int:
    """Return how many random directions the correction over the steered ones among these models needs."""
    family = max(1, sum(bool(config.sweep(model)[0]) for model in models))
    return max(LEAST_RANDOM_DIRECTIONS, draws_needed(config.controls.level / family))


def random_names(config: Config, models: Sequence[Model]) -> list[str]:
    return [f"random-{n}" for n in range(min(directions_needed(config, models), config.controls.steering_directions))]


def searched_cells(config: Config, model: Model, sign: int = -1) -> list[Cell]:
    """Return the sweep's cells with this sign of α. Where they are too many, the weaker α go first."""
    (layers, alphas), most = config.sweep(model), config.controls.search_cells
    alphas = sorted((alpha for alpha in alphas if sign * alpha > 0), key=abs, reverse=True)
    count = max(1, min(most, len(layers)))
    kept = [share[len(share) // 2] for share in np.array_split(layers, count) if len(share)]
    return sweep_cells(list(map(int, kept)), alphas[: most // count])


def _held_out(subject: Subject, selection: Selection) -> Selection:
    return selection.with_rows(selection.rows[1::2]).first(subject.config.controls.steering_prompts)
