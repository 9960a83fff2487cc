"""A task computes one artifact from its spec and its inputs. The tasks of one rule and wildcards make a job."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypedDict, TypeVar

from evalaware.config.judge import Judge
from evalaware.config.model import Model
from evalaware.served.endpoint import Endpoint
from evalaware.store.code import code_hash
from evalaware.store.keys import key_of
from evalaware.store.tables import Table

Spec = TypeVar("Spec", bound=Mapping[str, Any])
Build = Callable[["Work[Spec]"], None]

if TYPE_CHECKING:
    from evalaware.steps.work import Work


class NoSettings(TypedDict):
    """The spec of a task whose result follows from its inputs alone."""


@dataclass(frozen=True, eq=False)
class Kind(Generic[Spec]):
    """A function that builds artifacts. Its name is that of its Snakemake rule."""

    build: "Build[Spec]"
    tables: tuple[Table, ...] = ()  # that it writes for the report
    cached_as: str | None = None  # its folder in the cache, which never changes once it is released
    version: int = 1  # of a cached kind: raise it when the same inputs give another output
    loads_model: bool = False
    sharded: bool = False  # whether its tasks may be spread over several jobs
    optional: bool = False  # whether the run succeeds even if it fails
    also_writes: Sequence[str] = ()  # files in the study's folder, without which it runs again
    prepare: "Callable[[Sequence[Work[Spec]]], None] | None" = None  # is given a job's tasks before any is built


def cached(name: str, *tables: Table, **options: Any) -> Callable[["Build[Spec]"], Kind[Spec]]:
    """Declare a step that is dear, or that a dear step depends on. Studies share its artifacts."""
    return lambda build: Kind(build, tables, name, **options)


def computed(*tables: Table, **options: Any) -> Callable[["Build[Spec]"], Kind[Spec]]:
    """Declare a cheap step. Its files lie in the study's folder, and are made again when its code changes."""
    return lambda build: Kind(build, tables, **options)


@dataclass(frozen=True)
class Cost:
    """Upper estimates: every generation is taken to reach its token limit."""

    read_tokens: int = 0
    generated_tokens: int = 0
    judged_texts: int = 0
    judge_calls: int = 0
    judge_prompt_tokens: int = 0  # of rubrics and questions
    judged_tokens: int = 0  # of the outputs that are shown with them
    bytes: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True, eq=False)
class Task(Generic[Spec]):
    kind: Kind[Spec]
    spec: Spec
    inputs: Mapping[str, Sequence["Task[Any]"]] = field(default_factory=dict)
    wildcards: Mapping[str, str] = field(default_factory=dict)
    model: Model | None = None
    files: Sequence[str] = ()  # for a result: the files that it writes in the study's folder

    # None of the rest is in the key.
    rule: str = ""  # by default, the name of the kind's function
    cost: Cost = field(default_factory=Cost)
    rows: int = 0  # how many it writes, at most
    judge: Judge | None = None  # the judge or served model that it calls
    helper: Judge | None = None  # another chat model that it calls
    context: Any = None  # whatever else is needed to find what `spec` identifies, such as a file's path

    def __post_init__(self) -> None:
        object.__setattr__(self, "rule", self.rule or self.kind.build.__name__)
        if self.kind.cached_as and not all(need.kind.cached_as for need in self.needs):
            raise TypeError(f"{self.rule} is cached, so all of its inputs must be.")

    @cached_property
    def key(self) -> str:
        """Return a hash of the spec, the inputs' keys, the model, and the kind's version or else its code."""
        kind = self.kind
        name, version = (
            (kind.cached_as, kind.version) if kind.cached_as else (self.rule, code_hash(kind.build.__module__))
        )
        identity = self.model.identity() if self.model and kind.loads_model else None
        inputs = {name: [task.key for task in tasks] for name, tasks in self.inputs.items() if tasks}
        key = key_of([name, version, self.spec, inputs, identity, *self.files])
        return key_of([key, "read again"]) if self.model and key in self.model.misread else key

    @cached_property
    def id(self) -> str:
        """Two names for the same weights share keys and so artifacts, but each has jobs of its own."""
        return f"{self.wildcards.get('model', '')}/{self.key}"

    @cached_property
    def needs(self) -> list["Task[Any]"]:
        return [task for tasks in self.inputs.values() for task in tasks]


def reachable(goals: Iterable[Task[Any]]) -> list[Task[Any]]:
    """Return the goals and all that they need, each once and after its inputs."""
    found: dict[str, Task[Any]] = {}

    def visit(task: Task[Any]) -> None:
        if task.id not in found:
            for need in task.needs:
                visit(need)
            found[task.id] = task

    for goal in goals:
        visit(goal)
    return list(found.values())


def chunks(items: Sequence[Any], size: int) -> list[list[Any]]:
    return [list(items[start : start + size]) for start in range(0, len(items), size)]


def served_judges(tasks: Iterable[Task[Any]]) -> list[Endpoint]:
    """Return each endpoint that these tasks call, once."""
    called = [judge for task in tasks for judge in (task.judge, task.helper) if judge]
    return list({judge.name: judge for judge in called if isinstance(judge, Endpoint)}.values())
