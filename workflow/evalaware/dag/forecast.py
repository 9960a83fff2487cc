"""Reads the rules to foresee a study's jobs, for `plan`, `status` and resources. Snakemake decides what runs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from itertools import chain
from math import ceil
from pathlib import Path
from string import Formatter
from typing import Any

from evalaware.config.schema import Config
from evalaware.dag.arguments import WHOLE, JobArguments, Member, builder_named, calls_api, computations, share
from evalaware.dag.machine import Machine
from evalaware.dag.receipts import STEPS, read_receipt
from evalaware.dag.resources import Demand, demand_of, duration
from evalaware.measurements import hooks
from evalaware.steps.builder import Builder
from evalaware.steps.computation import Computation, Site
from evalaware.steps.subject import MAIN, Subject, slug
from evalaware.store.migrations import lacks_scores
from evalaware.study.config import StudyConfig

# A job's work is planned to fill this share of the wall time, if every output reaches its token limit.
SHARE_OF_WALL_TIME = 0.5
CUTS = ("shard", "part")  # wildcards that cut a job's computations, or its input `generations`


class ForeseenWildcards(dict[str, str]):
    """What a forecast gives an input function, in place of Snakemake's wildcards."""

    __getattr__ = dict.__getitem__

    def __init__(self, forecast: "Forecast", values: Mapping[str, str]) -> None:
        super().__init__(values, study=forecast.shown_folder.name)
        self.forecast = forecast


class Forecast:
    def __init__(self, config: StudyConfig, rules: Any, shown_folder: Path) -> None:
        """`shown_folder` is the study's folder as the rules name it."""
        self.config, self.rules, self.shown_folder, self.machine = config, rules, shown_folder, Machine.of(config)
        self.site = Site(
            cache=config.cache,
            folder=config.folder,
            runtime=config.runtime,
            cluster=config.cluster,
            gpus=self.machine.gpus,
        )
        self.job, self.pattern = cache(partial(PlannedJob, self)), cache(self._pattern)
        self._subjects, self.prefix = cache(self._find_subjects), f"{shown_folder}/{STEPS}/"

    def job_at(self, path: str) -> "PlannedJob":
        return self.job(str(path).removeprefix(self.prefix).removesuffix(".json"))

    def subjects(self, wildcards: Mapping[str, str]) -> list[Subject]:
        """Return one for each member of the set `{variant}` that a job with these wildcards has work for."""
        return self._subjects(tuple(sorted(item for item in wildcards.items() if item[0] not in ("study", *CUTS))))

    def named(self, rule: str, wildcards: Mapping[str, str]) -> "PlannedJob":
        """A rule with a twin `_by_api` leaves it the jobs that call an API, since those need the network."""
        job = self.job("/".join([rule, *(wildcards[name] for name in self.pattern(rule))]))
        if has_rule(self.rules, twin := f"{rule}_by_api") and calls_api(job.members):
            return self.named(twin, wildcards)
        return job

    def cut(self, rule: str, wildcards: Mapping[str, str]) -> list["PlannedJob"]:
        """Return the jobs into which a rule's work for these wildcards is cut, so that each fits the wall time.

        A rule with no output, such as a measurement's, stands for the jobs that it asks for.
        """
        if not getattr(self.rules, rule).output:
            return self.goals_of(rule, **wildcards)
        whole, limit = self.named(rule, {**wildcards, **dict.fromkeys(CUTS, WHOLE)}), self.config.cluster.max_minutes
        if limit is None or not whole.wildcards.keys() & set(CUTS):
            return [whole]
        most = len(whole.inputs["generations"] if "part" in whole.wildcards else whole.computations)
        fewest = max(1, min(most, ceil(whole.minutes / (SHARE_OF_WALL_TIME * limit))))
        for count in range(fewest, max(fewest, min(most, 2 * fewest)) + 1):  # the shares are not quite even
            jobs = [self.job(f"{whole.name.removesuffix(WHOLE)}{number}of{count}") for number in range(1, count + 1)]
            if all(job.minutes < SHARE_OF_WALL_TIME * limit for job in jobs):
                break
        return jobs

    def inputs_of(self, rule: str, wildcards: Mapping[str, str]) -> dict[str, list["PlannedJob"]]:
        """Return the jobs behind each of a rule's named inputs."""
        given, found = ForeseenWildcards(self, wildcards), {}
        for name, item in getattr(self.rules, rule).input.items():
            patterns = [item] if isinstance(item, str) else item
            paths = item(given) if callable(item) else [pattern.format(**given) for pattern in patterns]
            found[name] = [self.job_at(path) for path in paths if str(path).startswith(self.prefix)]
        return found

    def goals_of(self, rule: str, **wildcards: str) -> list["PlannedJob"]:
        return list(chain(*self.inputs_of(rule, wildcards).values()))

    @cached_property
    def jobs(self) -> list["PlannedJob"]:
        """Return all of the study's, each after those that it reads."""
        return with_needs(self.goals_of("all"))

    @cached_property
    def to_run(self) -> list["PlannedJob"]:
        """Return those that are not done, and those whose artifacts they need and the cache has lost."""
        wanted = {job for job in self.jobs if not job.is_done}
        for job in reversed(self.jobs):
            if job in wanted and job.pending:
                wanted |= {need for need in job.needs if need.builder.cached_as and need.pending}
        return [job for job in self.jobs if job in wanted]

    @cached_property
    def pending(self) -> dict["PlannedJob", list[Computation[Any]]]:
        """Return what each job to run would build. What several share counts once."""
        first: dict[Any, tuple[PlannedJob, Computation[Any]]] = {}
        for job in self.to_run:
            for work in job.pending:
                owner = work.labels.get("model") if work.builder.cached_as else job
                first.setdefault((owner, work.key), (job, work))
        found = defaultdict(list)
        for job, work in first.values():
            found[job].append(work)
        return dict(found)

    def _pattern(self, rule: str) -> list[str]:
        """Return the names of a rule's wildcards, in the order in which its receipt's path has them."""
        receipt = str(getattr(self.rules, rule).output[0]).partition("{study}")[2]
        if not receipt.startswith((f"/{STEPS}/{rule}/", f"/{STEPS}/{rule}.")):
            raise LookupError(f"The pathvar `job` of the rule {rule} must begin with the rule's name.")
        return [name for _, name, _, _ in Formatter().parse(receipt) if name]

    @cached_property
    def _variants(self) -> dict[str, dict[str, Config]]:
        found: dict[str, dict[str, Config]] = {MAIN: {"": self.config}}
        for variants in hooks(self.config, "variants"):
            found |= variants(self.config)
        return found

    def _find_subjects(self, items: tuple[tuple[str, str], ...]) -> list[Subject]:
        members = self._variants[(wildcards := dict(items)).get("variant", MAIN)]
        return [
            own
            for name, config in members.items()
            if (own := Subject(config, self.config, wildcards, name, self)).exists
        ]


class PlannedJob:
    def __init__(self, forecast: Forecast, name: str) -> None:
        self.forecast, self.name, (self.rule, *values) = forecast, name, name.split("/")
        self.wildcards = dict(zip(forecast.pattern(self.rule), values, strict=True))
        self.path = f"{forecast.prefix}{name}.json"  # of its receipt, as the rules name it

    @cached_property
    def whole(self) -> "PlannedJob":
        """Return the job of which this is a shard or a part."""
        is_cut = self.wildcards.keys() & set(CUTS)
        return self.forecast.job(f"{self.name.rpartition('/')[0]}/{WHOLE}") if is_cut else self

    @cached_property
    def params(self) -> dict[str, Any]:
        return dict(getattr(self.forecast.rules, self.rule).params.items()) if self.whole is self else self.whole.params

    @property
    def builder(self) -> Builder:
        return builder_named(self.params["step"].name)

    @cached_property
    def members(self) -> list[Member]:
        if self.whole is not self:
            return [member._replace(labels=member.labels | self._cut) for member in self.whole.members]
        given = {name: param for name, param in self.params.items() if name not in ("step", "call")}
        return [
            Member(self._labels(own), own.local, {name: _value(param, own) for name, param in given.items()})
            for own in self.forecast.subjects(self.wildcards)
        ]

    @cached_property
    def inputs(self) -> dict[str, list["PlannedJob"]]:
        if "shard" in self.wildcards and self.whole is not self:
            return self.whole.inputs
        return self.forecast.inputs_of(self.rule, self.wildcards)

    @property
    def needs(self) -> list["PlannedJob"]:
        return list(chain(*self.inputs.values()))

    @cached_property
    def files(self) -> list[str]:
        """Return the results that it writes in the study's folder."""
        patterns = getattr(self.forecast.rules, self.rule).output[1:]
        return [str(own).partition("{study}/")[2].format(**self.wildcards) for own in patterns]

    @cached_property
    def arguments(self) -> JobArguments:
        inputs = {name: [job.name for job in jobs] for name, jobs in self.inputs.items()}
        return JobArguments(self.name, self.params["step"].name, inputs, self.files, self.members, self.forecast.site)

    @cached_property
    def computations(self) -> list[Computation[Any]]:
        """Return them as the job will work them out, with other jobs' computations in place of their receipts."""
        if "shard" in self.wildcards and self.whole is not self:
            return share(self.whole.computations, self.wildcards["shard"])
        reads = {name: [own for job in jobs for own in job.computations] for name, jobs in self.inputs.items()}
        return computations(self.arguments, reads)

    @cached_property
    def minutes(self) -> float:
        """Return how long it would take with an empty cache."""
        return sum(map(duration, self._distinct))

    @cached_property
    def pending(self) -> list[Computation[Any]]:
        """Return what it would build if it ran now."""
        if not (folder := self.builder.cached_as) or not (self.forecast.site.cache / folder).is_dir():
            return self._distinct
        return [work for work in self._distinct if not work.out.is_built() or lacks_scores(work)]

    @cached_property
    def demand(self) -> Demand:
        return demand_of(self.pending)

    @property
    def is_done(self) -> bool:
        """Return whether its receipt is from the present settings and code."""
        if not (receipt := read_receipt(self.forecast.site, self.name)) or not receipt.is_final:
            return False
        return [own["key"] for own in receipt.entries] == [own.key for own in self.computations]

    @property
    def _distinct(self) -> list[Computation[Any]]:
        """Variants often share work."""
        return list({work.key: work for work in self.computations}.values()) if self.members[1:] else self.computations

    @property
    def _cut(self) -> dict[str, str]:
        return {name: value for name, value in self.wildcards.items() if name in CUTS}

    def _labels(self, subject: Subject) -> dict[str, str]:
        """A label has a name as it was given, where a wildcard has it as it stands in a path."""
        given = [*self.forecast.config.model_names, *(own.name for own in subject.config.judges)]
        names, labels = {slug(name): name for name in given}, dict(self.wildcards)
        labels |= {key: names.get(labels[key], labels[key]) for key in ("model", "judge") if key in labels}
        return labels | {"rule": self.rule} | ({"member": subject.member} if subject.member else {})


def _value(param: Any, subject: Subject) -> Any:
    return param.of(subject) if callable(param) else param


def with_needs(goals: Iterable[PlannedJob]) -> list[PlannedJob]:
    """Return the goals and all that they need, each once and after its inputs."""
    found: dict[PlannedJob, None] = {}

    def visit(job: PlannedJob) -> None:
        if job not in found:
            for need in job.needs:
                visit(need)
            found[job] = None

    for goal in goals:
        visit(goal)
    return list(found)


def has_rule(rules: Any, name: str) -> bool:
    """Snakemake raises an error of its own for a rule that does not exist."""
    from snakemake.exceptions import WorkflowError

    with suppress(WorkflowError, AttributeError):
        return bool(getattr(rules, name))
    return False
