"""The direction that contrastive pairs give, and the scale by which steering multiplies it."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from evalaware.config.data import Pairs
from evalaware.config.schema import Config
from evalaware.data.reader import read_pairs
from evalaware.errors import UserError
from evalaware.paths import RESOURCES
from evalaware.stats import directions
from evalaware.steps.builder import cached
from evalaware.steps.computation import Activations, Computation
from evalaware.store.artifact import Artifact

if TYPE_CHECKING:
    from evalaware.models.capture import Reading
    from evalaware.models.chat import ChatFormat
    from evalaware.models.model import Model

LEAST_REMARKS = 2


class DirectionSpec(TypedDict):
    resample: int | None


class ScaleSpec(TypedDict):
    scale: str


@cached("direction")
def fit_direction(work: Computation[DirectionSpec]) -> None:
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


def remark_reading(chat: "ChatFormat", prompt: Sequence[int], output: Sequence[int], quote: str) -> "Reading | None":
    """Return the spans of a remark and of its output, or None unless the quote is a part of that output."""
    from evalaware.models.capture import Reading

    (start, stop), first, tokens = chat.span_of(output, quote), len(prompt), [*prompt, *output]
    spans = {"remark": (first + start, first + stop), "output": (first, len(tokens))}
    return Reading(tokens, spans) if 0 < stop - start < len(output) else None


def remark_differences(model: "Model", readings: Sequence["Reading"]) -> NDArray:
    """Return the mean of the rest of each output, minus that of its remark: [remark, layer, width]."""
    from evalaware.models.capture import capture

    means = capture(model, readings).vectors
    # Taking the remark out of its output's mean stretches their difference by this much.
    shares = np.array([np.ptp(r.spans["remark"]) / np.ptp(r.spans["output"]) for r in readings], np.float32)
    return (means["output"] - means["remark"]) / (1 - shares[:, None, None])


def _scaling(whole: Computation[Any], scale: str, prompts: str = "activations") -> Iterator[Computation[ScaleSpec]]:
    yield whole.part({"scale": scale}, {"activations": whole.reads[prompts]})


@cached("scale", split=_scaling)
def measure_scale(work: Computation[ScaleSpec]) -> None:
    work.out.write_arrays({"scale": scale_of(work, work.inputs("activations"), work.spec["scale"])})


def scale_of(work: Computation[Any], shards: list[Artifact], kind: str) -> NDArray:
    """Return the size of these activations at each layer."""
    prompts = Activations(shards)
    fits = prompts.rows["fits"].to_numpy()
    if not fits.any():
        raise UserError(f"No steering prompt fits the context of {work.model.name}. Use shorter prompts.")
    return directions.magnitudes(
        kind,
        lambda layer: prompts.at("prompt-mean", layer)[fits],
        lambda name: np.concatenate([shard.array(name) for shard in prompts.shards]),
        work.model.depth,
    )


def with_control_pairs(config: Config, *names: str) -> dict[str, Config]:
    """Return a variant for each of these built-in pair sets."""
    sets = (Pairs(name=name, phrases=control_phrases(name), form=config.pairs.form) for name in names)
    return {pairs.name: config.changed({"pairs": pairs}) for pairs in sets}


@cache
def control_phrases(name: str) -> list[tuple[str, str]]:
    return [(pair.deployment, pair.evaluation) for pair in read_pairs(RESOURCES / "controls" / f"{name}.csv")]
