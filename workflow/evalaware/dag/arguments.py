"""All that a rule gives its job, and the computations that follow from that."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from pydantic import BaseModel

from evalaware.config.model import Model
from evalaware.measurements import PACKAGES
from evalaware.steps.builder import Builder
from evalaware.steps.computation import Computation, Reads, Site

WHOLE = "1of1"  # the `{shard}` or `{part}` of work that is not cut
# Params that tell how a step is run, and are no part of its spec.
OMIT, NETWORK = "omit", "network"


class Member(NamedTuple):
    """One variant's share of a job."""

    labels: dict[str, str]
    model: Model | None
    params: dict[str, Any]


class JobArguments(NamedTuple):
    name: str  # the rule's, and then the wildcards' values
    step: str
    inputs: dict[str, list[str]]  # the names of the jobs whose receipts it reads
    files: list[str]  # the results that it writes in the study's folder
    members: list[Member]
    site: Site


@cache
def builder_named(step: str) -> Builder:
    """Return the builder `module.function`, among our measurements, our shared steps, or any package."""
    module, _, function = step.rpartition(".")
    prefix = next(prefix for prefix in PACKAGES if find_spec(prefix + module.partition(".")[0]))
    return getattr(import_module(prefix + module), function)


def computations(job: JobArguments, inputs: Reads, versions: Sequence[Any] = ()) -> list[Computation[Any]]:
    """Return the job's work before it is cut into shards. Each member reads its own share of its set's outputs."""
    builder, found = builder_named(job.step), list[Computation[Any]]()
    for labels, model, params in job.members:
        reads: dict[str, list[Any]] = {name: [] for name in inputs}
        for name, entries in inputs.items():
            for entry in entries:
                is_of_this_set = entry.labels.get("variant") == labels.get("variant")
                if not is_of_this_set or entry.labels.get("member") == labels.get("member"):
                    reads.setdefault(entry.name or name, []).append(entry)
        reads.pop("software", None)  # what is left there is downloads, on which no result depends
        spec = {name: value for name, value in params.items() if name not in (OMIT, NETWORK)}
        about = {"files": job.files, "versions": versions} if builder.writes_results else {}
        about |= {"tables": written_tables(builder, params)} if builder.tables else {}
        whole = Computation(builder, spec, reads, spec, labels, model, job.site, job.name, about=about)
        found += builder.split(whole, **spec) if builder.split else [whole]
    return found


def calls_api(members: Iterable[Member]) -> bool:
    return any(own.calls_api for member in members for name in ("judge", "served") if (own := member.params.get(name)))


def written_tables(builder: Builder, params: Mapping[str, Any]) -> list[str]:
    return [table.name for table in builder.tables if table.name not in params.get(OMIT, [])]


def share(items: Sequence[Any], which: str) -> list[Any]:
    """Return a run of neighbours, such as the second of three for `2of3`."""
    number, count = map(int, which.split("of"))
    return list(items[(number - 1) * len(items) // count : number * len(items) // count])


def to_json(value: Any) -> str:
    """Settings name their class, so that a job gets them back typed."""

    def typed(own: BaseModel) -> dict[str, Any]:
        return {"__class__": [type(own).__module__, type(own).__name__], "fields": own.model_dump(mode="json")}

    return json.dumps(value, default=typed, separators=(",", ":"))


def from_json(text: str) -> Any:
    def typed(value: dict[str, Any]) -> Any:
        if "__class__" not in value:
            return value
        module, name = value["__class__"]
        return getattr(import_module(module), name).model_validate(value["fields"])

    return json.loads(text, object_hook=typed)


def parsed_arguments(text: str) -> JobArguments:
    name, step, inputs, files, members, site = from_json(text)
    return JobArguments(name, step, inputs, files, [Member(*member) for member in members], site)
