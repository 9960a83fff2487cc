"""Interventions on the residual stream, a different one for each row of a batch."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal, get_args

import numpy as np
import torch

from evalaware.errors import UserError
from evalaware.models.hooks import Edit
from evalaware.models.model import Model
from evalaware.models.transfers import sent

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
    """What each row's intervention does. Each layer and mode has a table, with an entry for each cell and phase."""

    def __init__(self, model: Model, interventions: Sequence[Intervention | None]) -> None:
        self.device = model.device
        cells = {intervention: cell for cell, intervention in enumerate(dict.fromkeys(interventions))}
        self.prompt_entries = np.array([2 * cells[intervention] for intervention in interventions])
        self.generated_entries = self.prompt_entries + 1
        tables: dict[tuple[int, str], np.ndarray] = defaultdict(lambda: np.zeros((2 * len(cells), model.width), "f4"))
        for entry, (own, phase) in enumerate(product(cells, get_args(Phase))):
            if own is not None:
                for layer in own.layers(phase):
                    tables[layer, own.mode][entry] = _checked_vector(model, own, layer)
        self.tables = {key: sent(table, self.device) for key, table in tables.items()}

    def of(self, rows: Sequence[int], tokens: Sequence[int] | int = 1, generated: Sequence[int] | int = 0) -> Edit:
        """Return the edit for a pass in which these rows lie end to end. Their last tokens may be `generated` ones."""
        entries = np.column_stack((self.prompt_entries[list(rows)], self.generated_entries[list(rows)]))
        counts = np.empty_like(entries)
        counts[:, 0], counts[:, 1] = np.subtract(tokens, generated), generated
        return self.by_entry(sent(np.repeat(entries, counts.ravel()), self.device))

    def by_entry(self, entries: torch.Tensor) -> Edit:
        """Return the edit for tokens that take these entries of the tables."""

        def edit(layer: int, hidden: torch.Tensor) -> torch.Tensor:
            if (table := self.tables.get((layer, "add"))) is not None:
                hidden = hidden + table[entries].to(hidden)
            if (table := self.tables.get((layer, "project"))) is not None:
                unit = table[entries].to(hidden.device)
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
