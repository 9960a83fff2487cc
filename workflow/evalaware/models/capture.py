"""Read the residual stream. Each layer is reduced to its readouts as it passes, and the head never runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
import torch

from evalaware.errors import UserError
from evalaware.models.batching import check_lengths, passes, retry_on_out_of_memory
from evalaware.models.forward import read
from evalaware.models.model import Model
from evalaware.models.steering import Intervention, Steering


@dataclass(frozen=True)
class Reading:
    """Tokens, and by readout name the [start, stop) to average over."""

    tokens: Sequence[int]
    spans: Mapping[str, tuple[int, int]]


@dataclass(frozen=True)
class Capture:
    vectors: dict[str, np.ndarray]  # [item, layer, width], NaN where the item's span is empty or absent
    token_norms: np.ndarray  # [item, layer], the median over tokens
    mean_norms: np.ndarray  # [item, layer], the mean over tokens


def capture(
    model: Model, readings: Sequence[Reading], *, normed: bool = False, intervention: Intervention | None = None
) -> Capture:
    """With `normed`, the last layer is read after the model's final norm, as in transformers' hidden states."""
    check_lengths(model, (reading.tokens for reading in readings))
    names = list(dict.fromkeys(name for reading in readings for name in reading.spans))
    shape = len(readings), model.depth + 1
    vectors = {name: np.empty((*shape, model.width), np.float32) for name in names}
    norms = np.empty((*shape, 2), np.float32)
    batches = passes(model, range(len(readings)), [len(reading.tokens) for reading in readings])
    steering = Steering(model, [intervention], "prompt")

    def run(batch: list[int]) -> tuple[np.ndarray, np.ndarray]:
        return _reduce(model, [readings[i] for i in batch], names, normed, steering)

    for batch, reduced in retry_on_out_of_memory(batches, run):
        means, norms[batch] = reduced
        for name, mean in zip(names, means, strict=True):
            vectors[name][batch] = mean
    return Capture(vectors, norms[..., 0], norms[..., 1])


def project_tokens(model: Model, tokens: Sequence[int], layer: int, vector: np.ndarray) -> np.ndarray:
    """Each token's dot product with `vector` at one layer."""
    check_lengths(model, [tokens])
    if not 0 <= layer <= model.depth:
        raise UserError(f"Cannot read layer {layer}: the model has layers 0 to {model.depth}.")
    projections = np.empty(len(tokens), np.float32)

    def record(passing: int, hidden: torch.Tensor) -> torch.Tensor:
        if passing == layer:
            projections[:] = hidden.float().cpu().numpy() @ vector
        return hidden

    read(model, [tokens], record)
    if not np.isfinite(projections).all():
        raise _not_finite(model, layer)
    return projections


def _reduce(
    model: Model, readings: list[Reading], names: list[str], normed: bool, steering: Steering
) -> tuple[np.ndarray, np.ndarray]:
    """means[name, item, layer, width] and norms[item, layer, median or mean] of one pass."""
    bounds = list(pairwise(accumulate((len(reading.tokens) for reading in readings), initial=0)))
    members = torch.zeros(len(names), len(readings), bounds[-1][1])
    for item, (reading, (first, end)) in enumerate(zip(readings, bounds, strict=True)):
        for name, (start, stop) in reading.spans.items():
            if start < stop and not 0 <= start < stop <= end - first:
                raise ValueError(f"The span {name} = {start, stop} lies outside {end - first} tokens.")
            members[names.index(name), item, first:end][start : max(start, stop)] = 1
    members = members.to(model.device)
    sums, norms = [], []

    def record(_layer: int, hidden: torch.Tensor) -> torch.Tensor:
        states = hidden.float()
        sums.append((members.to(states.device) @ states).to(members.device))
        norms.append(states.norm(dim=-1).to(members.device))
        return hidden

    def record_normed(_decoder: object, _inputs: object, output: Sequence[torch.Tensor]) -> None:
        if normed:
            del sums[-1], norms[-1]
            record(model.depth, output[0].flatten(0, 1))

    with model.decoder.register_forward_hook(record_normed):
        steer = steering.of([0], bounds[-1][1])
        read(model, [reading.tokens for reading in readings], lambda n, hidden: record(n, steer(n, hidden)))
    token_norms = torch.stack(norms).cpu().numpy()
    if not (finite := np.isfinite(token_norms).all(axis=1)).all():
        raise _not_finite(model, int(finite.argmin()))
    means = torch.stack(sums, dim=2) / members.sum(-1)[..., None, None]  # an empty span gives 0 ÷ 0
    by_item = [token_norms[:, first:end] for first, end in bounds]
    return means.cpu().numpy(), np.stack([np.column_stack([np.median(n, axis=1), n.mean(axis=1)]) for n in by_item])


def _not_finite(model: Model, layer: int) -> UserError:
    half = model.network.dtype == torch.float16
    cure = "Set the model's dtype to bfloat16 or float32" if half else "Check the checkpoint's weights"
    return UserError(f"The activations of layer {layer} are not finite in {model.network.dtype}. {cure}.")
