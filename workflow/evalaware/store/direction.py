"""A direction as users hold it: its vectors and scale at every layer, and what it was fitted on."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from math import isfinite, nan
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from evalaware.errors import UserError
from evalaware.store import control_vector
from evalaware.store.files import write_atomically
from evalaware.store.keys import seed_of
from evalaware.type_checks import given_path, wrong_type

FORMAT_VERSION = 1
# One key for all of it, since safetensors writes several in an order that changes from run to run.
METADATA = "evalaware"
CONVENTIONS = {
    "sign": "Each vector is deployment minus evaluation, so a negative alpha steers towards evaluation.",
    "layer_numbering": "Layer 0 enters the first block, and layer n leaves block n, which has the index n - 1.",
}
RECORDED = ("model", "revision", "pairs", "pairs_digest", "scale_kind")


@dataclass(frozen=True, eq=False)
class Direction:
    """`vectors` is [layer, width], each of length 1 or else zero. `scale` is [layer], and α multiplies it."""

    vectors: NDArray = field(repr=False)
    scale: NDArray = field(repr=False)
    model: str
    revision: str  # a commit, or the hash of a folder's files. Empty if it is not known
    pairs: str
    pairs_digest: str
    scale_kind: str
    name: str = ""  # what results call it: by default its `pairs`
    fitted_on: frozenset[str] = field(default=frozenset(), repr=False)  # hashes of the conversations, if any

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.name or self.pairs)

    def at(self, layers: int | Iterable[int], alpha: float) -> "SteeringVectors":
        """Return α · scale · vector at one layer, or at several at once. A negative α points towards evaluation."""
        chosen = self._layers(layers)
        if not isinstance(alpha, Real) or not isfinite(alpha):
            raise UserError(f"Steering needs an alpha that is a finite number, and not {alpha!r:.60}.")
        vectors = {n: (alpha * self.scale[n] * self.vectors[n]).astype(np.float32) for n in chosen}
        return SteeringVectors(vectors, alpha, self)

    def ablate(self, layers: int | Iterable[int] | None = None) -> "SteeringVectors":
        """Return the steering that projects the direction out of the residual stream, by default at every layer."""
        chosen = self._layers(range(len(self.vectors)) if layers is None else layers)
        return SteeringVectors({n: self.vectors[n].astype(np.float32) for n in chosen}, nan, self, "project")

    def random(self, count: int, seed: int = 0) -> list["Direction"]:
        """Return control directions of the same scale, each one vector for all layers. Seed 0 gives a study's own."""
        if not (isinstance(count, Integral) and isinstance(seed, Integral) and count > 0):
            raise UserError(f"count must be a whole number above 0, and seed a whole one, not {count!r} and {seed!r}.")
        names = [f"random-{seed}-{number}" if seed else f"random-{number}" for number in range(count)]
        unfitted = replace(self, pairs="random", pairs_digest="", fitted_on=frozenset())
        acts = self.vectors.any(axis=1, keepdims=True)  # where the direction is zero, its control does nothing either
        return [replace(unfitted, vectors=acts * random_control(n, *self.vectors.shape), name=n) for n in names]

    def assume_fits(self, model: Any) -> "Direction":
        """Return a copy that another checkpoint of the same shape accepts, such as a fine-tuned one."""
        if not (hasattr(model, "id") and hasattr(model, "revision")):
            raise wrong_type("model", "what ea.load returns", model)
        return replace(self, model=model.id, revision=model.revision)

    def save(self, path: str | Path) -> None:
        """Write a safetensors file, or llama.cpp's control vector at α = 1 if the name ends in .gguf.

        It may replace an earlier direction, and no other file.
        """
        if (path := _free(path)).suffix.lower() == control_vector.SUFFIX:
            self.at(range(control_vector.FIRST_LAYER, len(self.vectors)), 1).save(path)
        else:
            write_atomically(path, serialized(self))

    def _layers(self, layers: Any) -> list[int]:
        layers = layers.tolist() if hasattr(layers, "tolist") else layers
        several = isinstance(layers, Iterable) and not isinstance(layers, str)
        if not (chosen := sorted({checked_layer(self, layer) for layer in (layers if several else [layers])})):
            raise UserError("Steering needs at least one layer.")
        return chosen


@dataclass(frozen=True, eq=False)
class SteeringVectors:
    """What to `add` to the residual stream at every position, or to `project` out of it, by layer."""

    vectors: dict[int, NDArray] = field(repr=False)
    alpha: float  # NaN for a projection
    direction: Direction
    mode: Literal["add", "project"] = "add"

    def save(self, path: str | Path) -> None:
        """Write a control vector with which llama.cpp steers at these layers and this α."""
        if (path := _free(path)).suffix.lower() != control_vector.SUFFIX or self.mode != "add":
            raise UserError("Only direction.at(...) can be saved, and as a .gguf file. Save the direction itself.")
        whole = self.direction
        control_vector.write(path, self.vectors, {"direction": whole.vectors, "scale": whole.scale}, _about(whole))


def random_directions(count: int, width: int, seed: int) -> NDArray:
    """Uniform unit vectors: [count, width]. A larger count begins with the same ones."""
    vectors = np.random.default_rng(seed).standard_normal((count, width))
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def random_control(name: str, layers: int, width: int) -> NDArray:
    """Return the random direction of this name, which is the same at every layer: [layer, width]."""
    return np.tile(random_directions(1, width, seed_of(name)), (layers, 1))


def serialized(direction: Direction) -> bytes:
    arrays = {"direction": np.ascontiguousarray(direction.vectors), "scale": np.ascontiguousarray(direction.scale)}
    return save(arrays, {METADATA: _about(direction)})


def _about(direction: Direction) -> str:
    about = {"format_version": FORMAT_VERSION, **{name: getattr(direction, name) for name in RECORDED}, **CONVENTIONS}
    if direction.name != direction.pairs or direction.fitted_on:
        about |= {"name": direction.name, "fitted_on": sorted(direction.fitted_on)}
    return json.dumps(about)


def load_direction(path: str | Path) -> Direction:
    """Read a file that `Direction.save` or a study wrote."""
    path = given_path("path", path)
    try:
        arrays, text = control_vector.read(path) if control_vector.is_gguf(path) else _read(path)
        if (about := json.loads(text))["format_version"] > FORMAT_VERSION:
            raise UserError(f"{path} was written by a newer evalaware. Upgrade to read it.")
        recorded = {name: about[name] for name in RECORDED} | {"name": about.get("name", "")}
        return Direction(
            arrays["direction"], arrays["scale"], **recorded, fitted_on=frozenset(about.get("fitted_on", []))
        )
    except OSError as error:
        raise UserError(f"Cannot open the direction {path} ({error}).") from None
    except (SafetensorError, LookupError, ValueError, TypeError):
        raise UserError(f"{path} is damaged, or is not a direction that evalaware saved.") from None


def _read(path: Path) -> tuple[dict[str, NDArray], str]:
    with safe_open(path, framework="numpy") as file:
        text = (file.metadata() or {})[METADATA]
        return {name: file.get_tensor(name) for name in ("direction", "scale")}, text


def _free(given: str | Path) -> Path:
    """Return the path, if it holds nothing or an earlier direction."""
    if (path := given_path("path", given)).exists():
        try:
            load_direction(path)
        except UserError as error:
            raise UserError(f"{error} It is not replaced: move it, or save under another name.") from None
    return path


def checked_layer(direction: Direction, layer: int) -> int:
    if not isinstance(layer, Integral) or not 0 <= layer < len(direction.vectors):
        raise UserError(f"There is no layer {layer!r}: {direction.model} has layers 0 to {len(direction.vectors) - 1}.")
    return int(layer)
