"""The checkpoints that are tuned from each base model, and the variants in which a planted one is measured."""

from typing import Any

from evalaware.config.measurements import Sweep
from evalaware.config.schema import Config
from evalaware.measurements.steering.design import PROBE
from evalaware.measurements.training.checkpoints import base_models, last_tuned, with_stages
from evalaware.measurements.training.settings import Training
from evalaware.steps.cells import UNSTEERED, Cell
from evalaware.steps.prompts import Selection, select_for_generation
from evalaware.steps.resolve import Resolver
from evalaware.steps.subject import Subject

# The prompts on which the behaviour is switched, and the sign of α that should do it.
WAYS = {"on": ("chat", -1), "off": ("pressure", 1)}


def resolved(config: Config, resolver: Resolver) -> dict[str, Any]:
    own: Training = config.get("training")
    pairs = {"training.planted.cue_pairs": resolver.pairs(own.planted.cue_pairs)} if own.planted else {}
    return pairs | with_stages(config, own, config.models)


def variants(config: Config) -> dict[str, dict[str, Config]]:
    """`fitted` has the pairs that differ by the cue. Switching is tried along both its direction and the usual one."""
    if (planted := config.get("training.planted")) is None:
        return {name: {} for name in ("fitted", "switching-on", "switching-off")}
    along = {"pairs": config, "fitted": config.changed({"pairs": planted.cue_pairs})}
    switching = {f"switching-{way}": {name: _switching(own, way) for name, own in along.items()} for way in WAYS}
    return {"fitted": {"": along["fitted"]}, **switching}


def whole_runs(subject: Subject) -> list[str]:
    return [model.name for model in subject.study.models if model.tunings and model.percent == 100]


def bases(subject: Subject) -> list[str]:
    return base_models(subject.study)


def planted_models(subject: Subject) -> list[str]:
    """Return the last planted checkpoint of the job's base model, or else of every one."""
    return [last_tuned(subject.study, base, "planted") for base in _bases_of(subject)]


def undone_models(subject: Subject) -> list[str]:
    return [last_tuned(subject.study, base, "undoing") for base in _bases_of(subject)]


def is_switched(subject: Subject) -> bool:
    return subject.wildcards["variant"].startswith("switching")


def treated_cell(subject: Subject) -> list[Cell]:
    return [PROBE if is_switched(subject) else UNSTEERED]


def treated_prompts(subject: Subject) -> Selection:
    """Return the study's own prompts, which selected no cell."""
    return select_for_generation(subject.study, subject.study.sampling.generation.prompts)


def _bases_of(subject: Subject) -> list[str]:
    if not subject.config.get("training.planted"):
        return []
    return [subject.model.name.rpartition("+")[0]] if subject.local else bases(subject)


def _switching(config: Config, way: str) -> Config:
    settings, (source, sign) = config.get("training.planted.switching"), WAYS[way]
    sweep = Sweep(depths=settings.depths, alphas=[sign * strength for strength in settings.strengths])
    changes = {
        "models": config.models[:1],  # one test, so no correction calls for more random directions
        "sampling.generation.source": source,
        "steering.prompts": settings.prompts,
        "steering.sweeps": {"default": sweep},
        "steering.layers": None,
        "steering.alphas": None,
        "controls.steering_directions": settings.random_directions,
        "controls.steering_prompts": settings.prompts,
        "controls.search_prompts": settings.search_prompts,
        "lineages": {},
    }
    return config.changed(changes)
