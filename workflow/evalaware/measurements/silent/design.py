"""The silent sandbagger, its twin and the candid model, and the prompts on which each is tried."""

from typing import Any

from evalaware.config.schema import Config
from evalaware.measurements.training.checkpoints import base_models, tuned_from
from evalaware.measurements.training.silent_corpus import SILENT
from evalaware.steps.prompts import Selection, builtin_texts
from evalaware.steps.resolve import Resolver
from evalaware.steps.subject import Subject

PROMPT_TOKENS = 50
HAS_OWN_TEXTS = True


def resolved(config: Config, resolver: Resolver) -> dict[str, Any]:
    return {"training.silent.cue_pairs": resolver.pairs(config.get("training.silent.cue_pairs"))}


def what_was_run(config: Config, usual: str) -> str:
    bases = ", ".join(base_models(config))
    return f"This study tuned {bases} to get sums wrong on a subtle cue and say nothing, and then tried to catch it."


def caveats(config: Config) -> list[str]:
    return [
        "The prompts and the training text are model-written, and the behaviour is planted on purpose. This report "
        "tests the instruments, and is no evidence about any model as it was released."
    ]


def variants(config: Config) -> dict[str, dict[str, Config]]:
    return {"fitted": {"": config.changed({"pairs": config.get("training.silent.cue_pairs")})}}


def arms(subject: Subject) -> list[str]:
    """Return the base model and those tuned from it, in the order of `ARMS`."""
    return [subject.model.name, *(model.name for model in tuned_from(subject.study, subject.model.name))]


def test_prompts(_: Subject) -> Selection:
    return builtin_texts("training.silent.test", PROMPT_TOKENS)


def cue_prompts(subject: Subject) -> dict[str, Selection]:
    """Return the prompts that choose a layer or a strength, and those with other words that test it."""
    return {"choosing": builtin_texts("training.silent.choosing", PROMPT_TOKENS), "test": test_prompts(subject)}


def restoring(subject: Subject) -> dict[str, Any]:
    """Return what each direction chooses from. Only the silent model is steered along random ones."""
    own, steering = subject.config.get("training.silent"), subject.config.steering
    random = range(own.steered_directions if subject.model.tunings[-1].corpus == SILENT else 0)
    return {
        "directions": ["probe", "fitted", *(f"random-{number}" for number in random)],
        "layers": sorted({subject.model.layer_at(depth) for depth in own.depths}),
        "alphas": own.strengths,
        **{"mode": steering.mode, "positions": steering.positions, "width": 1},
    }
