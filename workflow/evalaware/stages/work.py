"""What a builder is given: its task's settings, its inputs, and the artifact to write."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.plan.task import Task
from evalaware.store.artifact import Artifact


@dataclass
class Work:
    """Results may depend on `spec` and the inputs alone, since nothing else is in the key."""

    task: Task
    config: Config
    # Shared by a job's tasks, so that each file's checksum is worked out once.
    opened: dict[str, Artifact] = field(default_factory=dict)

    @property
    def spec(self) -> Any:
        return self.task.spec

    @property
    def model(self) -> Model:
        assert self.task.model
        return self.task.model

    @cached_property
    def out(self) -> Artifact:
        return self.task.artifact(self.config.cache)

    def inputs(self, name: str) -> list[Artifact]:
        tasks = self.task.inputs[name]
        return [self.opened.setdefault(task.key, task.artifact(self.config.cache)) for task in tasks]

    def input(self, name: str) -> Artifact:
        (artifact,) = self.inputs(name)
        return artifact

    def table(self, name: str, table: str) -> pd.DataFrame:
        """One table of every shard of an input, end to end."""
        return concat(artifact.table(table) for artifact in self.inputs(name))

    def prompts(self) -> pd.DataFrame:
        """The rows of the pool that the task names, indexed by their place in it."""
        pool = _pool(self.input("pool"))
        return pool.loc[[row for row in self.spec.get("rows", pool.index) if row < len(pool)]]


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


def concat(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """An empty table has no say in the columns' types."""
    every = list(tables)
    filled = [table for table in every if len(table)]
    return pd.concat(filled or every[:1] or [pd.DataFrame()], ignore_index=True)
