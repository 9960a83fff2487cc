"""What a step's function is given: a spec, the artifacts to read, and the artifact to write."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, Generic, NamedTuple, Self, TypedDict, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel

from evalaware.config.base import PUBLIC, Runtime, Settings
from evalaware.config.cluster import Cluster
from evalaware.config.judge import Judge
from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.steps.builder import Builder
from evalaware.store.artifact import Artifact
from evalaware.store.code import code_hash
from evalaware.store.keys import key_of
from evalaware.store.migrations import unless_misread
from evalaware.store.tables import LABELS, Table, concat

Spec = TypeVar("Spec", bound=Mapping[str, Any])
Reads = Mapping[str, Sequence["Computation[Any] | ReceiptEntry"]]
LOADED_WITH_A_MODEL = ("environment", "adapters")


class NoSettings(TypedDict):
    """The spec of a step whose result follows from its inputs alone."""


class Cost(NamedTuple):
    """Upper estimates: every generation is taken to reach its token limit."""

    read_tokens: int = 0
    generated_tokens: int = 0
    judged_texts: int = 0
    judge_calls: int = 0
    judge_prompt_tokens: int = 0  # of rubrics and questions
    judged_tokens: int = 0  # of the outputs that are shown with them
    bytes: int = 0
    rows: int = 0  # that it writes


class Site(Settings):
    """Where and how jobs run. None of it is in a key."""

    cache: Path
    folder: Path  # the study's
    runtime: Runtime
    cluster: Cluster
    gpus: list[str]


@dataclass(frozen=True, eq=False)
class ReceiptEntry:
    """A computation that another job has finished, as its receipt lists it."""

    out: Artifact
    key: str
    name: str
    labels: Mapping[str, str]
    cost: Cost
    about: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Computation(Generic[Spec]):
    """The making of one artifact. Its content may depend only on `spec` and `reads`, which its key holds."""

    builder: Builder
    spec: Spec
    reads: Reads
    params: Mapping[str, Any]  # the rule's
    labels: Mapping[str, str]  # the job's wildcards, its `rule`, and the `member` of a set of variants
    local: Model | None
    site: Site
    job: str
    name: str = ""  # under which later steps read it, in place of their input's name
    cost: Cost = field(default_factory=Cost)
    about: Mapping[str, Any] = field(default_factory=dict)  # what later steps must know of it

    def part(self, spec: Any, reads: Reads | None = None, **more: Any) -> "Computation[Any]":
        """Return a share of a job's work. It reads these inputs, or else all, beside what loading the model needs."""
        software = {name: self.reads[name] for name in LOADED_WITH_A_MODEL if name in self.reads}
        return replace(self, spec=spec, reads=self.reads if reads is None else {**reads, **software}, **more)

    def where(self, **labels: str) -> Self:
        """Return the computation without the inputs whose labels differ from these."""

        def fitting(entries: Sequence[Any]) -> list[Any]:
            return [one for one in entries if all(one.labels.get(key, own) == own for key, own in labels.items())]

        return replace(self, reads={name: fitting(entries) for name, entries in self.reads.items()})

    @cached_property
    def key(self) -> str:
        """Return a hash of the spec, the inputs' keys, the model, and the step's version or else its code."""
        builder, inputs = self.builder, {name: [one.key for one in own] for name, own in self.reads.items() if own}
        if not builder.cached_as:
            return key_of([builder.name, code_hash(builder.build.__module__), fingerprint(self.spec), inputs])
        if any(isinstance(one, Computation) and not one.builder.cached_as for one in chain(*self.reads.values())):
            raise TypeError(f"{builder.name} is cached, so all of its inputs must be.")  # or its key would follow code
        model = self.local if builder.loads_model else None
        key = key_of([builder.cached_as, builder.version, self.spec, inputs, model and model.identity()])
        if model and model.thinking and model.thinking_is_inferred and self.cost.generated_tokens:
            key = key_of([key, model.thinking.model_dump()])  # the same tokens are split anew
        return unless_misread(key, self) if model else key

    @cached_property
    def out(self) -> Artifact:
        if self.builder.cached_as:
            return Artifact(self.site.cache / self.builder.cached_as / self.key, self.key)
        own = self.site.folder if self.builder.writes_results else self.site.folder / "steps" / self.job / self.key
        return Artifact(own, self.key)

    @property
    def scratch(self) -> Path:
        """Return a folder for unfinished work, from which a job that was killed carries on."""
        return self.out.folder / "partial"

    @property
    def model(self) -> Model:
        assert self.local
        return self.local

    @property
    def called(self) -> Judge | None:
        """Return the judge or the served model that it calls, if any."""
        return self.params.get("judge") or self.params.get("served")

    @property
    def judge(self) -> Judge:
        assert self.called
        return self.called

    def has(self, name: str) -> bool:
        return bool(self.reads.get(name))

    def inputs(self, name: str) -> list[Artifact]:
        return [entry.out for entry in self.reads[name]]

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
        if table not in self.builder.tables:
            raise KeyError(f"{self.builder.name} does not declare the table {table.name}.")
        self.out.write_tables(**{table.name: table.checked(pd.DataFrame(rows))})


def labelled_rows(entries: Iterable[Any], table: Table) -> pd.DataFrame:
    """Return the rows that these computations wrote to a table, each after the labels that say whose they are."""
    found = []
    for entry in (entry for entry in entries if table.name in entry.about.get("tables", [])):
        rows = entry.out.table(table.name)
        labels = {name: value for name, value in entry.labels.items() if name in LABELS and table.is_joined}
        found.append(rows.assign(**labels)[[*labels, *rows.columns]])
    return concat(found)


def fingerprint(value: Any) -> Any:
    """Return params as plain values, without what cannot change a result, such as a folder or a judge's pace."""

    def plain(settings: BaseModel) -> Any:
        if isinstance(settings, Config):
            return settings.public()
        if isinstance(settings, Judge):
            return [settings.name, settings.identity()]
        return settings.model_dump(mode="json", context=PUBLIC)

    return json.loads(json.dumps(value, default=plain))


def chunks(items: Sequence[Any], size: int) -> list[list[Any]]:
    return [list(items[start : start + size]) for start in range(0, len(items), size)]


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
