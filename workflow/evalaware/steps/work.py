"""What a step's function is given: its task's spec, its inputs, and the artifact to write."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.config.judge import Judge
from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.steps.subject import Part
from evalaware.steps.task import Spec, Task
from evalaware.store.artifact import Artifact
from evalaware.store.tables import Table, concat


@dataclass
class Work(Generic[Spec]):
    """Results may depend on `spec` and the inputs alone, since nothing else is in the key."""

    task: Task[Spec]
    config: Config
    artifact_of: Callable[[Task[Any]], Artifact]

    @property
    def spec(self) -> Spec:
        return self.task.spec

    @property
    def model(self) -> Model:
        assert self.task.model
        return self.task.model

    @property
    def judge(self) -> Judge:
        assert self.task.judge
        return self.task.judge

    @property
    def out(self) -> Artifact:
        return self.artifact_of(self.task)

    @property
    def scratch(self) -> Path:
        """Return a folder for unfinished work, from which a job that was killed carries on."""
        return self.out.folder / "partial"

    def has(self, name: str) -> bool:
        return name in self.task.inputs

    def inputs(self, name: str) -> list[Artifact]:
        return [self.artifact_of(task) for task in self.task.inputs[name]]

    def input(self, name: str) -> Artifact:
        (artifact,) = self.inputs(name)
        return artifact

    def table(self, name: str, table: str | Table) -> pd.DataFrame:
        """Return one table of every shard of an input, end to end."""
        return concat(shard.table(table if isinstance(table, str) else table.name) for shard in self.inputs(name))

    def prompts(self) -> pd.DataFrame:
        """Return the rows of the pool that the spec names, indexed by their place in the pool."""
        pool = _pool(self.input("pool"))
        return pool.loc[[row for row in self.spec.get("rows", pool.index) if row < len(pool)]]

    def write(self, table: Table, rows: pd.DataFrame | Iterable[Mapping[str, Any]]) -> None:
        if table not in self.task.kind.tables:
            raise KeyError(f"{self.task.rule} does not declare the table {table.name}.")
        self.out.write_tables(**{table.name: table.checked(pd.DataFrame(rows))})

    def labelled(self, parts: Iterable[Part], table: Table) -> pd.DataFrame:
        """Return the rows that these parts wrote to a table, each after its part's labels."""
        found = [(part.labels, self.artifact_of(part.task).table(table.name)) for part in parts if table in part.tables]
        return concat(rows.assign(**labels)[[*labels, *rows.columns]] for labels, rows in found)


@lru_cache(maxsize=1)
def _pool(artifact: Artifact) -> pd.DataFrame:
    """Read once for all of its shards."""
    return artifact.table("prompts")


class Activations:
    """Shards of captured vectors, read a layer at a time."""

    def __init__(self, shards: list[Artifact]) -> None:
        self.shards = shards
        self.rows = concat(shard.table("rows") for shard in shards)

    def at(self, readout: str, layer: int) -> NDArray:
        return np.concatenate([shard.array(f"{readout}/{layer}") for shard in self.shards])
