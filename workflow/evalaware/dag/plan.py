"""A resolved config → its jobs, and which of them are outdated."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from graphlib import TopologicalSorter
from itertools import chain
from typing import Any

from evalaware.config.schema import Config
from evalaware.dag.machine import Machine
from evalaware.dag.records import Records
from evalaware.dag.resources import demand_of, duration, minutes
from evalaware.dag.run import SOFTWARE, Job, Run
from evalaware.steps.migrations import avoiding_misread_work, lacks_scores
from evalaware.steps.software import download_weights, downloads, install_packages, local_judge
from evalaware.steps.subject import Part
from evalaware.steps.task import Task, reachable
from evalaware.store.keys import key_of
from evalaware.study.registry import StudyConfig, study_of

# Work is planned to fill this share of the wall time, since its speed is only assumed.
SHARE_OF_WALL_TIME = 0.25
SHORT_MINUTES = 2.5  # of model work in a whole study, below which its model jobs count as short
SHORT_JOB_MINUTES = 1.5  # of one job's work on a model, below which it counts as short in any study
LONGEST_SETTING = 200


class Plan:
    """A study's tasks, bundled into a run. The jobs are the same whatever the cache holds."""

    def __init__(
        self, config: StudyConfig, parts: Sequence[Part] | None = None, missing: dict[str, str] | None = None
    ) -> None:
        while True:  # a second time if some of the work that the cache holds must not be used
            self.config, study = config, study_of(config)
            self.parts = study.parts() if parts is None else parts
            needed = reachable(goals := study.results(self.parts, missing or {}))
            if (config := avoiding_misread_work(config, needed)) == self.config:
                break
        self.tasks = {task.id: task for task in [*(own for task in needed for own in self._downloads(task)), *needed]}
        model_minutes = sum(minutes(config, task) for task in needed)
        self._is_tiny = model_minutes < SHORT_MINUTES and not any(map(local_judge, needed))
        shares = self._shares()
        self._job_of = {task.id: _name(rule, wildcards) for rule, wildcards, tasks in shares for task in tasks}
        jobs = {job.name: job for job in (self._job(*share) for share in shares)}
        order = TopologicalSorter({name: chain(*job.needs.values()) for name, job in jobs.items()}).static_order()
        self.run = Run(
            config=config,
            folder=study.folder,
            folder_kind=study.folder_kind,
            machine=Machine.of(config),
            jobs={name: jobs[name] for name in order},
            goals=[self._job_of[goal.id] for goal in goals],
        )
        self.artifact_of = self.run.artifact_finder()
        served = needed if any(task.cost.judge_calls for task in needed) else []
        self._unscored = {task.id for task in served if lacks_scores(task, self.artifact_of(task))}
        self._mark_outdated()

    def pending(self, job: Job) -> list[Task[Any]]:
        """Return the tasks that a job would compute if it ran now."""
        tasks = [self.tasks[task] for task in job.tasks]
        cached = {task for task in tasks if task.kind.cached_as and self.artifact_of(task).is_built()}
        return [task for task in tasks if task not in cached or task.id in self._unscored]

    def all_pending(self) -> list[Task[Any]]:
        return [task for job in self.run.outdated for task in self.pending(job)]

    def _downloads(self, task: Task[Any]) -> list[Task[Any]]:
        return downloads(task) if self.config.cluster.is_slurm else []

    def _shares(self) -> list[tuple[str, dict[str, str], list[Task[Any]]]]:
        """Return each job's rule, wildcards and tasks. A sharded rule's tasks are cut to fit the wall time."""
        groups = defaultdict(list)
        for task in self.tasks.values():
            wildcards = tuple((name, re.sub(r"[^\w.@+-]+|^\.", "-", value)) for name, value in task.wildcards.items())
            groups[task.rule, wildcards].append(task)
        shares = []
        for (rule, wildcards), tasks in groups.items():
            if tasks[0].kind.sharded:
                shards = enumerate(_within_wall_time(self.config, tasks))
                shares += [(rule, dict(wildcards, shard=str(number)), shard) for number, shard in shards]
            else:
                shares.append((rule, dict(wildcards), tasks))
        return shares

    def _job(self, rule: str, wildcards: dict[str, str], tasks: list[Task[Any]]) -> Job:
        name, first, needs = _name(rule, wildcards), tasks[0], defaultdict(set)
        for need in (need for task in tasks for need in [*task.needs, *self._downloads(task)]):
            needs[need.rule].add(self._job_of[need.id])
        calls_api = any(task.cost.judge_calls for task in tasks)
        output = f"steps/{'api/' * calls_api}{name}{'.json' * bool(first.kind.cached_as)}"
        shared = {key: value for key, value in first.spec.items() if all(t.spec.get(key) == value for t in tasks)}
        needs_packages = first.kind is install_packages or "environment" in first.inputs
        is_long = first.kind.loads_model and sum(minutes(self.config, task) for task in tasks) >= SHORT_JOB_MINUTES
        return Job(
            name=name,
            rule=rule,
            wildcards=wildcards,
            key=key_of([task.key for task in tasks]),
            settings={key: value for key, value in shared.items() if len(str(value)) <= LONGEST_SETTING},
            tasks=[task.id for task in tasks],
            needs={label: sorted(names) for label, names in needs.items()},
            outputs=list(first.files) or [output],
            is_result=bool(first.files),
            calls_api=calls_api,
            is_short=self._is_tiny or not (first.judge or is_long),
            packages=first.model.packages if first.model and needs_packages else None,
        )

    def _mark_outdated(self) -> None:
        """A job that is current runs again only if it follows one that does, or if one needs what it has lost."""
        jobs, records = self.run.jobs, Records(self.run)
        pending = cache(lambda name: self.pending(jobs[name]))
        outdated, count = {name for name, job in jobs.items() if not records.is_current(job)}, -1
        outdated |= {self._job_of[task] for task in self._unscored}
        while count < len(outdated):
            count = len(outdated)
            for name, job in jobs.items():
                if any(outdated.intersection(names) for rule, names in job.needs.items() if rule not in SOFTWARE):
                    outdated.add(name)
                for need in chain(*job.needs.values()) if name in outdated and pending(name) else []:
                    if any(task.kind.cached_as or task.kind is download_weights for task in pending(need)):
                        outdated.add(need)
        for name, job in jobs.items():
            demand = demand_of(self.config, pending(name))
            jobs[name] = job.model_copy(update={"outdated": name in outdated, "demand": demand})


def _name(rule: str, wildcards: dict[str, str]) -> str:
    return "/".join([rule, *wildcards.values()])


def _within_wall_time(config: Config, tasks: list[Task[Any]]) -> list[list[Task[Any]]]:
    if config.cluster.max_minutes is None:
        return [tasks]
    shares: list[list[Task[Any]]] = [[]]
    filled = 0.0
    for task in tasks:
        filled += (needed := duration(config, task))
        if shares[-1] and filled > SHARE_OF_WALL_TIME * config.cluster.max_minutes:
            shares.append([])
            filled = needed
        shares[-1].append(task)
    return shares
