"""How a function is declared as the step that a rule runs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evalaware.config.data import Hub
from evalaware.store.tables import Table

if TYPE_CHECKING:
    from evalaware.steps.computation import Computation

BuildFunction = Callable[["Computation[Any]"], None]


@dataclass(frozen=True, eq=False)
class Builder:
    """A function that builds one artifact, and where its artifacts are kept."""

    build: BuildFunction
    tables: tuple[Table, ...] = ()  # that it writes for the report
    cached_as: str | None = None  # its folder in the cache, which never changes once it is released
    version: int = 1  # of a cached step: raise it when the same inputs give another output
    loads_model: bool = False
    writes_results: bool = False
    optional: bool = False  # whether the run succeeds even if it fails
    # Is given the whole job and the rule's params, and yields what to build. Without it, the params are the spec.
    split: Callable[..., Iterable["Computation[Any]"]] | None = None
    # Is given all of a job's work before any is built. It returns whether it has done the dear part.
    prepare: Callable[[Sequence["Computation[Any]"]], bool] | None = None
    hub_sources: Callable[["Computation[Any]"], Iterable[Hub]] = lambda _: []  # that it reads, for a preflight to try

    @property
    def name(self) -> str:
        return self.build.__name__


def cached(name: str, *tables: Table, **options: Any) -> Callable[[BuildFunction], Builder]:
    """Declare a step that is dear, or that a dear step depends on. Studies share its artifacts."""
    return lambda build: Builder(build, tables, name, **options)


def computed(*tables: Table, **options: Any) -> Callable[[BuildFunction], Builder]:
    """Declare a cheap step. Its artifacts lie under the study's `steps/`, and are made again when its code changes."""
    return lambda build: Builder(build, tables, **options)


def result(**options: Any) -> Callable[[BuildFunction], Builder]:
    """Declare a step that writes files for people, in the study's folder."""
    return lambda build: Builder(build, writes_results=True, **options)
