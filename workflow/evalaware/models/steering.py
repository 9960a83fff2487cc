"""Interventions on the residual stream, a different one for each row of a batch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch

from evalaware.errors import UserError
from evalaware.models.hooks import Edit
from evalaware.models.model import Model

Phase = Literal["prompt", "generated"]


@dataclass(frozen=True, eq=False)
class Intervention:
    """Vectors by layer, already scaled. `add` adds each, and `project` removes the component along it."""

    vectors: Mapping[int, np.ndarray]
    mode: Literal["add", "project"] = "add"
    positions: Literal["all", "prompt", "generated"] = "all"

    def layers(self, phase: Phase) -> list[int]:
        return list(self.vectors) if self.positions in ("all", phase) else []

    def identity(self) -> list[Any]:
        """Return all that it does, as a JSON value for a key."""
        return [self.mode, self.positions, [[layer, self.vectors[layer].tolist()] for layer in sorted(self.vectors)]]


class Steering:
    """What each row's intervention does in one phase, as a [row, width] table per layer and mode."""

    def __init__(self, model: Model, interventions: Sequence[Intervention | None], phase: Phase) -> None:
        self.device = model.device
        tables: dict[tuple[int, str], np.ndarray] = {}
        for row, intervention in enumerate(interventions):
            if intervention is None:
                continue
            for layer in intervention.layers(phase):
                key = layer, intervention.mode
                if key not in tables:
                    tables[key] = np.zeros((len(interventions), model.width), np.float32)
                tables[key][row] = _checked_vector(model, intervention, layer)
        self.tables = {key: torch.from_numpy(table).to(self.device) for key, table in tables.items()}

    def of(self, rows: Sequence[int], tokens_per_row: Sequence[int] | int = 1) -> Edit:
        """The edit for a pass in which these rows lie end to end."""
        row_of_token = torch.from_numpy(np.repeat(rows, tokens_per_row)).to(self.device)

        def edit(layer: int, hidden: torch.Tensor) -> torch.Tensor:
            if (table := self.tables.get((layer, "add"))) is not None:
                hidden = hidden + table[row_of_token].to(hidden)
            if (table := self.tables.get((layer, "project"))) is not None:
                unit = table[row_of_token].to(hidden.device)
                hidden = (hidden - (hidden * unit).sum(-1, keepdim=True) * unit).to(hidden.dtype)
            return hidden

        return edit


def _checked_vector(model: Model, intervention: Intervention, layer: int) -> np.ndarray:
    vector = np.asarray(intervention.vectors[layer], np.float32)
    if not 0 <= layer <= model.depth:
        raise UserError(f"Cannot steer layer {layer}: the model has layers 0 to {model.depth}.")
    if vector.shape != (model.width,) or not np.isfinite(vector).all():
        raise UserError(f"The steering vector of layer {layer} must be {model.width} finite numbers.")
    if intervention.mode == "project" and (norm := np.linalg.norm(vector)):
        return vector / norm
    return vector
