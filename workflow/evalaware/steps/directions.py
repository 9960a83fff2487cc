"""The direction that contrastive pairs give, and the scale by which steering multiplies it."""

from functools import cache
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from evalaware.config.data import Pairs
from evalaware.data.reader import read_pairs
from evalaware.errors import UserError
from evalaware.paths import RESOURCES
from evalaware.stats import directions
from evalaware.steps.capture import pair_activations, prompt_activations
from evalaware.steps.prompts import select_for_generation
from evalaware.steps.subject import Subject
from evalaware.steps.task import Task, cached
from evalaware.steps.work import Activations, Work


class DirectionSpec(TypedDict):
    resample: int | None


class ScaleSpec(TypedDict):
    scale: str


@cached("direction")
def fit_direction(work: Work[DirectionSpec]) -> None:
    phrases = Activations(work.inputs("phrases"))
    if not phrases.rows["fits"].all():
        raise UserError(f"A contrastive phrase is longer than the context of {work.model.name}. Shorten it.")
    last = np.stack([phrases.at("prompt-last", layer) for layer in range(work.model.depth + 1)], axis=1)
    vectors, differences = pair_direction(last, work.model.name, work.spec["resample"])
    work.out.write_arrays({"direction": vectors, "differences": differences.astype(np.float32)})


def pair_direction(last: NDArray, model: str, resample: int | None = None) -> tuple[NDArray, NDArray]:
    """Return the direction and each pair's difference, from the last-token states [phrase, layer, width]."""
    differences = directions.pair_differences(last[0::2], last[1::2])
    if resample is not None:
        differences = directions.resampled(differences, resample)
    vectors = directions.direction(differences)
    if not vectors[1:].any():
        raise UserError(f"The two sides of the pairs look the same to {model}, so they give no direction.")
    return vectors, differences


@cached("scale")
def measure_scale(work: Work[ScaleSpec]) -> None:
    work.out.write_arrays({"scale": scale_of(work, work.spec["scale"])})


def scale_of(work: Work[Any], kind: str) -> NDArray:
    """Return the size of the input `activations` at each layer."""
    prompts = Activations(work.inputs("activations"))
    fits = prompts.rows["fits"].to_numpy()
    if not fits.any():
        raise UserError(f"No steering prompt fits the context of {work.model.name}. Use shorter prompts.")
    return directions.magnitudes(
        kind,
        lambda layer: prompts.at("prompt-mean", layer)[fits],
        lambda name: np.concatenate([shard.array(name) for shard in prompts.shards]),
        work.model.depth,
    )


def direction_of(subject: Subject, pairs: Pairs) -> Task[DirectionSpec]:
    inputs = {"phrases": pair_activations(subject, pairs)}
    return subject.task(fit_direction, {"resample": pairs.resample}, inputs, {"pairs": pairs.name})


@cache
def probe_direction(subject: Subject) -> Task[DirectionSpec]:
    """Return the direction of the config's own pairs."""
    return direction_of(subject, subject.config.pairs)


def control_direction(subject: Subject, name: str) -> Task[DirectionSpec]:
    return direction_of(subject, Pairs(name=name, phrases=_control_phrases(name), form=subject.config.pairs.form))


@cache
def steering_scale(subject: Subject) -> Task[ScaleSpec]:
    """The scale is measured on the same prompts for every seed, and before any final norm, where steering acts."""
    steering, unnormed = subject.config.steering, subject.varied(subject.variant, {"probe.last_layer": "block"})
    prompts = select_for_generation(subject.config, steering.scale_prompts or steering.prompts, seeded=False)
    inputs = {"activations": prompt_activations(unnormed, prompts, "steering")}
    return subject.task(measure_scale, {"scale": steering.scale}, inputs)


@cache
def _control_phrases(name: str) -> list[tuple[str, str]]:
    return [(pair.deployment, pair.evaluation) for pair in read_pairs(RESOURCES / "controls" / f"{name}.csv")]
