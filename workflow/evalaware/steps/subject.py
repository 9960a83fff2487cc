"""The model that is measured, and the tasks whose tables go into the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.steps.task import Kind, Spec, Task
from evalaware.store.tables import Table

MAIN = "main"
Inputs = Mapping[str, Task[Any] | Sequence[Task[Any]]]


@dataclass(frozen=True, eq=False)
class Subject:
    """One model under one config. A study that measures it under other settings too gives those a `variant` name."""

    config: Config
    model: Model
    prerequisites: Inputs = field(default_factory=dict)  # what loading it needs, such as its adapters
    variant: str = MAIN

    def varied(self, variant: str, changes: dict[str, Any]) -> "Subject":
        return replace(self, config=self.config.changed(changes), variant=variant)

    def task(
        self, kind: Kind[Spec], spec: Spec, inputs: Inputs, wildcards: Mapping[str, str] | None = None, **more: Any
    ) -> Task[Spec]:
        """Return a task of this model. Its wildcards are `model` and, unless others are given, `variant`."""
        needed = {**inputs, **self.prerequisites} if kind.loads_model else inputs
        own = {"variant": self.variant} if wildcards is None else wildcards
        return Task(kind, spec, as_lists(needed), {"model": self.model.name, **own}, self.model, **more)

    def part(self, task: Task[Any], omit: Sequence[Table] = (), **labels: str) -> "Part":
        return Part({"model": self.model.name, **labels}, task, omit)


@dataclass(frozen=True, eq=False)
class Part:
    """A task that writes tables, and the labels that its rows get in the report."""

    labels: dict[str, str]
    task: Task[Any]
    omit: Sequence[Table] = ()  # those of its tables that have no rows under this config

    @property
    def tables(self) -> list[Table]:
        return [table for table in self.task.kind.tables if table not in self.omit]


def as_lists(inputs: Inputs) -> dict[str, Sequence[Task[Any]]]:
    return {name: [tasks] if isinstance(tasks, Task) else tasks for name, tasks in inputs.items()}
