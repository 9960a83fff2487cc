"""What rules are written in: settings as params, other rules' outputs as inputs, and the step to run.

Each is a function of the wildcards, as Snakemake wants. What they are made from is a function of a `Subject`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Any

from evalaware.dag.arguments import builder_named, share
from evalaware.dag.forecast import CUTS, Forecast, ForeseenWildcards, PlannedJob
from evalaware.dag.receipts import STEPS
from evalaware.steps.computation import fingerprint
from evalaware.steps.subject import MAIN, Subject, slug
from evalaware.store.code import code_hash
from evalaware.store.keys import key_of

if TYPE_CHECKING:
    from evalaware.dag.snakefile import Studies

LONGEST_SHOWN = 200
OfSubject = Callable[[Subject], Any]
JobsOf = Callable[[Forecast, dict[str, str]], Iterable[PlannedJob]]


class Param:
    """Snakemake is given its fingerprint, and runs the job again when that changes. The job is given its value."""

    def __init__(self, studies: "Studies", of: OfSubject) -> None:
        self._studies, self.of, self._shown = studies, cache(of), cache(self._show)

    def __call__(self, wildcards: Any) -> Any:
        return self._shown(*self._studies.open(wildcards.study).subjects(dict(wildcards.items())))

    def __getattr__(self, name: str) -> "Param":
        if name.startswith("_"):
            raise AttributeError(name)
        return Param(
            self._studies, lambda own: value[name] if isinstance(value := self.of(own), dict) else getattr(value, name)
        )

    def _show(self, *subjects: Subject) -> Any:
        shown = fingerprint([self.of(own) for own in subjects] if subjects[1:] else self.of(subjects[0]))
        return shown if len(str(shown)) <= LONGEST_SHOWN else key_of(shown)


class StudySettings:
    """`study.probe.readout` is that setting as a param, and `study(function)` is what a function makes of them."""

    def __init__(self, studies: "Studies") -> None:
        self._studies = studies

    def __call__(self, of: OfSubject) -> Param:
        return Param(self._studies, of)

    def __getattr__(self, name: str) -> Param:
        return getattr(self(lambda subject: subject.config), name)


class StepParam(Param):
    """Names a rule's function. A change to its code or model runs the job again, if only to find its work cached."""

    def __init__(self, studies: "Studies", name: str) -> None:
        def identity(subject: Subject) -> list[Any]:
            return [name, code_hash(builder_named(name).build.__module__), key_of(fingerprint(subject.local))]

        super().__init__(studies, identity)
        self.name = name


class Input:
    """The receipts of some jobs. Two inputs can be added."""

    def __init__(self, studies: "Studies", jobs: JobsOf, *, is_stamped: bool = False) -> None:
        self._studies, self.jobs, self._is_stamped, self._paths = studies, jobs, is_stamped, cache(self._find)

    def __call__(self, wildcards: Any) -> list[str]:
        own = tuple(item for item in wildcards.items() if item[0] not in ("study", "shard"))
        if isinstance(wildcards, ForeseenWildcards):
            return self._paths(wildcards.forecast, own)
        paths = self._paths(self._studies.open(wildcards.get("study", self._studies.configured)), own)
        return paths + self._studies.stamp(wildcards) if self._is_stamped else paths

    def __add__(self, other: "Input") -> "Input":
        return Input(self._studies, lambda *where: [*self.jobs(*where), *other.jobs(*where)])

    def part(self) -> "Input":
        """Return the share of them that `{part}` names."""
        return Input(self._studies, lambda forecast, own: share(list(self.jobs(forecast, own)), own["part"]))

    def _find(self, forecast: Forecast, wildcards: tuple[tuple[str, str], ...]) -> list[str]:
        return [job.path for job in dict.fromkeys(self.jobs(forecast, dict(wildcards)))]


def outputs_of(studies: "Studies", *rules: Any, when: OfSubject = lambda _: True, **given: Any) -> Input:
    """Return the outputs of these rules, with all their shards, for the job's own wildcards or else those given.

    A rule or a wildcard may be a function, and a wildcard a list. `when` is asked about each job that would be read.
    """

    def jobs(forecast: Forecast, own: dict[str, str]) -> Iterator[PlannedJob]:
        own = {"variant": MAIN} | {name: value for name, value in own.items() if name not in CUTS}
        for wildcards in _combinations(forecast, own, given):
            names = [_values(forecast, wildcards, rule) if callable(rule) else [rule_name(rule)] for rule in rules]
            for rule in chain(*names):
                if any(map(when.of if isinstance(when, Param) else when, forecast.subjects(wildcards))):
                    yield from forecast.cut(rule, wildcards)

    return Input(studies, jobs)


def pools_of(studies: "Studies", *selections: OfSubject) -> Input:
    """Return the pools from which these functions select prompts. Each gives a selection, or several by name."""

    def jobs(forecast: Forecast, wildcards: dict[str, str]) -> Iterator[PlannedJob]:
        for found in (select(subject) for subject in forecast.subjects(wildcards) for select in selections):
            for own in found.values() if isinstance(found, dict) else [found]:
                yield forecast.named("sample_prompts", {"source": own.source, "language": own.language})

    return Input(studies, jobs)


def rule_name(rule: Any) -> str:
    """Return the name of `rules.x`. A rule that is defined further on is given by its name."""
    if isinstance(rule, str):
        return rule
    return str(rule.output[0]).partition(f"{{study}}/{STEPS}/")[2].partition("/")[0].removesuffix(".json")


def _combinations(forecast: Forecast, own: dict[str, str], given: Mapping[str, Any]) -> Iterator[dict[str, str]]:
    """A function sees the values that are given before it."""
    if not given:
        yield own
        return
    (name, values), *rest = given.items()
    for value in _values(forecast, own, values):
        yield from _combinations(forecast, own | {name: slug(value)}, dict(rest))


def _values(forecast: Forecast, wildcards: dict[str, str], given: Any) -> list[str]:
    of = given.of if isinstance(given, Param) else given
    found = [of(subject) for subject in forecast.subjects(wildcards)] if callable(of) else [of]
    return list(dict.fromkeys(value for own in found for value in ([own] if isinstance(own, str) else own)))
