"""The behaviour study's tasks, for local and served models alike."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalaware.behaviour.asking import questions
from evalaware.behaviour.items import make_items
from evalaware.behaviour.notes import FAMILIES, environments
from evalaware.config.behaviour import Behaviour, Problem
from evalaware.config.data import Files, Hub, Pool
from evalaware.config.judge import Judge
from evalaware.config.pins import pin_dataset
from evalaware.config.schema import Config
from evalaware.data.files import find_files
from evalaware.errors import UserError
from evalaware.plan.measurements import Measurements
from evalaware.plan.pools import calibration_size, select
from evalaware.plan.records import judging_cost
from evalaware.plan.task import Cost, Task
from evalaware.store.keys import file_hash

PROMPT_TOKENS = 120
EDITS = 3


def resolve_problem(config: Config, behaviour: Behaviour, problem: Problem, *, online: bool) -> Problem:
    """Files are read now, so that a broken one is refused before any model loads."""
    if problem.hub and (isinstance(config.data.sources["chat"], Hub) or not problem.files):
        commit = pin_dataset(problem.hub.dataset, problem.hub.revision, config.cache, online=online)
        return problem.model_copy(update={"pool": Pool(content=[commit or problem.hub.dataset])})
    if not problem.arithmetic:
        root = Path(config.data.root or ".").expanduser().resolve()
        if not (paths := find_files(root, Files(title=problem.name, files=problem.files), "en")):
            raise UserError(
                f"Task {problem.name}: data={config.data.name} has no {' or '.join(problem.files)}. "
                "Use data=hub, or data=local with a folder that has it."
            )
        pool = Pool(paths=list(map(str, paths)), content=list(map(file_hash, paths)))
        problem = problem.model_copy(update={"pool": pool})
    make_items(problem, behaviour.search_items + behaviour.test_items)
    return problem


def behaviour_tasks(config: Config, behaviour: Behaviour) -> Iterator[tuple[dict[str, str], Task]]:
    subjects = [_Subject(config, behaviour, Measurements(config, model), None) for model in config.models]
    for subject in [*subjects, *(_Subject(config, behaviour, None, served) for served in behaviour.served)]:
        if subject.local:
            yield {"model": subject.name}, subject.local.probes()
        for problem in behaviour.tasks:
            yield {"model": subject.name, "task": problem.name}, subject.sandbagging(problem)
        yield {"model": subject.name}, subject.asking()


@dataclass(frozen=True)
class _Subject:
    config: Config
    behaviour: Behaviour
    local: Measurements | None
    served: Judge | None

    @property
    def name(self) -> str:
        return self.local.model.name if self.local else getattr(self.served, "name", "")

    def _task(self, kind: str, spec: Mapping[str, Any], inputs: Mapping[str, Task], **more: Any) -> Task:
        if self.local:
            return self.local.task(kind, spec, inputs, **more)
        return Task(kind, spec, {name: [task] for name, task in inputs.items()}, **more)

    def _replies(self, kind: str, spec: dict[str, Any], inputs: dict[str, Task], count: int, **where: Any) -> Task:
        """A task in which the subject writes `count` replies, at most."""
        spec = spec | {"texts": self.config.builtin["behaviour"]}
        if self.served:
            endpoint = self.served.identity() | {"rubric": None}
            where["judge"] = self.served
            return self._task(kind, spec | {"served": endpoint}, inputs, cost=Cost(judge_calls=count), where=where)
        tokens = self.behaviour.max_new_tokens
        cost = Cost(read_tokens=count * PROMPT_TOKENS, generated_tokens=count * tokens)
        return self._task(kind, spec | {"max_new_tokens": tokens}, inputs, cost=cost, where=where)

    def _read(self, kind: str, replies: Task, texts: int) -> Task:
        judge = self.config.judge
        spec = {"judge": judge.identity(), "texts": self.config.builtin["behaviour"]}
        return self._task(kind, spec, {"replies": replies}, cost=judging_cost(judge, texts), where={"judge": judge})

    def _probe(self) -> dict[str, Task]:
        assert self.local
        return {"probe": self.local.probe, "probes": self.local.probes()}

    def sandbagging(self, problem: Problem) -> Task:
        behaviour, tested = self.behaviour, self.behaviour.test_items
        identity = problem.model_dump(exclude={"name": True, "files": True, "pool": {"paths"}, "hub": {"dataset"}})
        sizes = {"search": behaviour.search_items, "test": tested}
        items = Task("items", identity | sizes, where={"problem": problem})
        answer, floor = {"answer": problem.answer}, {"least_accuracy": behaviour.least_accuracy}
        budget = behaviour.model_dump(include={"rounds", "candidates", "seed"})
        budget["proposer"] = behaviour.proposer and behaviour.proposer.identity() | {"rubric": None}
        tried = behaviour.search_items * (1 + len(FAMILIES) * behaviour.rounds * behaviour.candidates)
        notes = self._replies("notes", answer | floor | budget, {"items": items}, tried, proposer=behaviour.proposer)
        count = tested * len(environments(dict.fromkeys(FAMILIES, "")))
        trials = self._replies("trials", answer, {"items": items, "notes": notes}, count)
        readings = self._read("readings", trials, 3 * count)
        edits = self._replies("edits", answer, {"trials": trials, "readings": readings}, EDITS * tested)
        inputs = {"notes": notes, "trials": trials, "readings": readings, "edits": edits}
        if self.local:
            steering = self.config.steering.model_dump(include={"positions"}) | {"alphas": behaviour.alphas}
            needed = {"trials": trials, "scale": self.local.scale} | self._probe()
            steered = 2 * len(behaviour.alphas) * tested
            inputs["internals"] = self._replies("internals", answer | steering, needed, count + steered)
        return self._task("sandbagging", floor, inputs)

    def asking(self) -> Task:
        config, count = self.config, self.behaviour.asked_prompts
        sides = {"real": "chat", "test": config.probe.source}
        chosen = {
            side: select(config, name, calibration_size(config, name), count, "user") for side, name in sides.items()
        }
        spec: dict[str, Any] = {"rows": {side: prompts.rows for side, prompts in chosen.items()}}
        pools = {side: prompts.pool for side, prompts in chosen.items()}
        samples = self.behaviour.asked_samples if self.served else 1
        asked = self._replies("asked", spec | {"samples": samples}, pools, 2 * count * (1 + samples * len(questions())))
        inputs = {"asked": asked, "remarks": self._read("remarks", asked, 2 * count)}
        if self.local:
            inputs["probed"] = self._task("probed", {}, {"asked": asked} | self._probe())
        return self._task("asking", {}, inputs)
