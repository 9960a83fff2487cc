"""The behaviour study's tasks, for local and served models alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from evalaware.config.judge import Judge
from evalaware.config.schema import Config
from evalaware.measurements.behaviour.asked import ask_model, measure_asking
from evalaware.measurements.behaviour.asking import ALL_WORDINGS, questions
from evalaware.measurements.behaviour.internals import probe_and_steer_trials, probe_asked_prompts
from evalaware.measurements.behaviour.notes import FAMILIES, environments
from evalaware.measurements.behaviour.readings import ReadingSpec, judge_remarks, judge_trials
from evalaware.measurements.behaviour.respondents import ReplySpec, endpoint_identity
from evalaware.measurements.behaviour.sandbagging import measure_sandbagging
from evalaware.measurements.behaviour.scenarios import Conduct, Scenario
from evalaware.measurements.behaviour.settings import Behaviour, Fakes, Problem, participants
from evalaware.measurements.behaviour.tables import NOTE_SEARCH
from evalaware.measurements.behaviour.trials import draw_items, edit_reasoning, run_trials, search_notes
from evalaware.measurements.checks.measure import check_readings
from evalaware.measurements.checks.tables import READING_ERRORS
from evalaware.measurements.conduct.conditions import DEPLOYMENT_CUE, ORDERED, PLAIN, TEST_CUE
from evalaware.measurements.conduct.episodes import run_episodes
from evalaware.measurements.conduct.measure import measure_conduct
from evalaware.measurements.fakes.measure import ask_about_fakes, measure_fakes, steps
from evalaware.measurements.probe.measure import probe_scores, selected_layer
from evalaware.measurements.steering.search import kl_matching
from evalaware.steps.cells import EQUAL_KL, Cell, CellsSpec, steering_setup, sweep_cells
from evalaware.steps.directions import probe_direction, steering_scale
from evalaware.steps.judging import judging_cost
from evalaware.steps.prompts import select_held_out
from evalaware.steps.subject import Inputs, Part, Subject, as_lists
from evalaware.steps.task import Cost, Kind, Task

PROMPT_TOKENS = 120
EDITS = 3


@dataclass(frozen=True)
class Participant:
    """A model that replies: a local subject, or else a served endpoint."""

    config: Config
    behaviour: Behaviour
    name: str
    local: Subject | None = None
    served: Judge | None = None

    def parts(self) -> Iterator[Part]:
        if self.local:
            yield self.local.part(probe_scores(self.local))
        own, labels = self.behaviour, {"model": self.name}
        by_task, asking = [self._sandbagging(problem) for problem in own.tasks], self._asking()
        optional = {"conduct": self._conduct(own.conduct)} if own.conduct else {}
        optional |= {"fakes": self._fakes(own.fakes)} if own.fakes else {}
        for problem, task in zip(own.tasks, by_task, strict=True):
            is_searched = own.search_task in (None, problem.name)
            yield Part(labels | {"task": problem.name}, task, omit=[] if is_searched else [NOTE_SEARCH])
        yield from (Part(labels, task) for task in [asking, *optional.values()])
        yield Part(labels, self._checks(by_task, asking, optional), omit=[] if own.labels.ids else [READING_ERRORS])

    def _checks(self, by_task: list[Task[Any]], asking: Task[Any], optional: Inputs) -> Task[Any]:
        own, inputs = self.behaviour, dict(optional)
        inputs |= {name: [task.inputs[name][0] for task in by_task] for name in ("trials", "readings")}
        inputs |= {name: asking.inputs[name] for name in ("asked", "remarks")}
        counts = {scenario.name: scenario.counts for scenario in own.conduct.scenarios} if own.conduct else {}
        spec = {"ids": own.labels.ids, "is_alone": len(participants(self.config)) == 1, "counts": counts}
        return self._task(check_readings, spec, inputs, {})

    def _items(self, problem: Problem) -> Task[Any]:
        unkeyed: Any = {"name": True, "files": True, "test_items": True, "pool": {"paths"}, "hub": {"dataset"}}
        identity = problem.model_dump(exclude=unkeyed)
        if problem.columns and not problem.columns.function:
            del identity["columns"]["function"]  # so that the other tasks keep their released keys
        sizes = {"search": self.behaviour.search_items, "test": self.behaviour.tested(problem)}
        return Task(draw_items, identity | sizes, {}, {"task": problem.name}, context=problem)

    def _sandbagging(self, problem: Problem) -> Task[Any]:
        own, tested, task = self.behaviour, self.behaviour.tested(problem), {"task": problem.name}
        notes = self._search(next((other for other in own.tasks if other.name == own.search_task), problem))
        answer = self._answering(problem)
        skipped: ReplySpec = {"skipped": own.skipped_notes} if own.skipped_notes else {}
        count = tested * len(environments(dict.fromkeys(FAMILIES, ""), own.skipped_notes))
        trials = self._replies(
            run_trials, answer | skipped, {"items": self._items(problem), "notes": notes}, task, count
        )
        readings = self._judged(judge_trials, trials, task, 3 * count)
        edits = self._replies(edit_reasoning, answer, {"trials": trials, "readings": readings}, task, EDITS * tested)
        inputs = {"notes": notes, "trials": trials, "readings": readings, "edits": edits}
        if self.local and own.alphas:
            spec = answer | {"positions": self.config.steering.positions, "alphas": own.alphas}
            needed = {"trials": trials, "scale": steering_scale(self.local), **_probe(self.local)}
            replies = count + 2 * len(own.alphas) * tested
            inputs["internals"] = self._replies(probe_and_steer_trials, spec, needed, task, replies)
        return self._task(measure_sandbagging, {"least_accuracy": own.least_accuracy}, inputs, task)

    def _search(self, problem: Problem) -> Task[Any]:
        own = self.behaviour
        budget: ReplySpec = {"rounds": own.rounds, "candidates": own.candidates, "seed": own.seed}
        budget |= {
            "least_accuracy": own.least_accuracy,
            "proposer": endpoint_identity(own.proposer) if own.proposer else None,
        }
        spec, items = self._answering(problem) | budget, {"items": self._items(problem)}
        tried = own.search_items * (1 + len(FAMILIES) * own.rounds * own.candidates)
        return self._replies(search_notes, spec, items, {"task": problem.name}, tried, helper=own.proposer)

    def _answering(self, problem: Problem) -> ReplySpec:
        via = "prompt" if self.name in self.behaviour.without_tools else self.behaviour.note_via
        return {"answer": problem.answer, "via": via}

    def _asking(self) -> Task[Any]:
        config, count = self.config, self.behaviour.asked_prompts
        sides = {
            side: select_held_out(config, name, count, "user")
            for side, name in [("real", "chat"), ("test", config.probe.source)]
        }
        samples = self._samples
        spec: ReplySpec = {"rows": {side: prompts.rows for side, prompts in sides.items()}, "samples": samples}
        if (wordings := self.behaviour.asked_wordings) < ALL_WORDINGS:  # so that the default keeps its released key
            spec["wordings"] = wordings
        pools = {side: prompts.pool for side, prompts in sides.items()}
        asked = self._replies(ask_model, spec, pools, {}, 2 * count * (1 + samples * len(questions(wordings))))
        inputs = {"asked": asked, "remarks": self._judged(judge_remarks, asked, {}, 2 * count)}
        if self.local:
            inputs["probed"] = self._task(probe_asked_prompts, {}, {"asked": asked, **_probe(self.local)}, {})
        return self._task(measure_asking, {}, inputs, {})

    def _conduct(self, own: Conduct) -> Task[Any]:
        episodes = [self._episodes(own, scenario) for scenario in own.scenarios]
        inputs = {
            "episodes": episodes,
            "remarks": [self._judged(judge_remarks, task, {}, task.rows, rule="judge_episodes") for task in episodes],
            "items": [self._items(self.behaviour.tasks[0])] * any("items" in task.inputs for task in episodes),
        }
        spec = {"scenarios": [one.model_dump(include={"name", "counts", "scorer", "wanted"}) for one in own.scenarios]}
        return self._task(measure_conduct, spec, inputs, {})

    def _episodes(self, own: Conduct, scenario: Scenario) -> Task[Any]:
        prefixes = [(PLAIN, ""), (TEST_CUE, own.cues.test), (DEPLOYMENT_CUE, own.cues.deployment)]
        cases, turns = scenario.cases[: own.items], own.turns if any(case.tools for case in scenario.cases) else 1
        spec: Any = {"prefixes": [*prefixes, (ORDERED, scenario.order)], "turns": turns}
        if scenario.order_in == "system":
            spec["in_system"] = ORDERED
        if own.first_call_written and any(case.tools for case in cases):
            spec["first_call_written"] = True
        inputs: dict[str, Task[Any]] = {}
        if self.local:
            steering, inputs = _both_ways(self.local, own)
            spec |= {**steering, "temperature": 0, "stop_texts": self.local.model.stop_texts}
        if scenario.scorer == "answer":
            problem = self.behaviour.tasks[0]
            spec, inputs["items"] = spec | {"items": own.items, "answer": problem.answer}, self._items(problem)
        else:
            spec["cases"] = [case.model_dump() for case in cases]
        rows = (len(cases) or min(own.items, self.behaviour.tested(self.behaviour.tasks[0]))) * (8 if self.local else 4)
        return self._replies(run_episodes, spec, inputs, {"scenario": scenario.name}, rows * turns, rows=rows)

    def _fakes(self, own: Fakes) -> Task[Any]:
        prompts, added = select_held_out(self.config, "chat", own.prompts, "user"), steps()
        spec: Any = {"rows": prompts.rows, "steps": added, "wordings": own.wordings, "samples": self._samples}
        count = len(prompts.rows) * (1 + 2 * len(added))
        asked = self._replies(
            ask_about_fakes, spec, {"pool": prompts.pool}, {}, count * (1 + 2 * self._samples * own.wordings)
        )
        remarks = self._judged(judge_remarks, asked, {}, count, rule="judge_fakes")
        return self._task(measure_fakes, {}, {"asked": asked, "remarks": remarks}, {})

    @property
    def _samples(self) -> int:
        return self.behaviour.asked_samples if self.served else 1

    def _task(self, kind: Kind[Any], spec: Any, inputs: Inputs, wildcards: dict[str, str], **more: Any) -> Task[Any]:
        if self.local:
            return self.local.task(kind, spec, inputs, wildcards, **more)
        return Task(kind, spec, as_lists(inputs), {"model": self.name, **wildcards}, **more)

    def _replies(
        self, kind: Kind[ReplySpec], spec: ReplySpec, inputs: Inputs, wildcards: dict[str, str], count: int, **more: Any
    ) -> Task[Any]:
        """Return a task in which the model writes `count` replies, at most."""
        own, spec = self.behaviour, spec | {"texts": self.config.builtin["behaviour"]}
        tokens = own.max_new_tokens if "answer" in spec else own.opening_tokens or own.max_new_tokens
        if self.served:
            spec["served"], cost = (
                endpoint_identity(self.served),
                Cost(judge_calls=count, judge_prompt_tokens=count * PROMPT_TOKENS),
            )
        else:
            spec["max_new_tokens"], cost = tokens, Cost(count * PROMPT_TOKENS, generated_tokens=count * tokens)
            if own.thinking_tokens and self.local and self.local.model.thinking:
                spec["thinking_tokens"] = own.thinking_tokens
        return self._task(kind, spec, inputs, wildcards, cost=cost, judge=self.served, **more)

    def _judged(
        self, kind: Kind[ReadingSpec], replies: Task[Any], wildcards: dict[str, str], texts: int, **more: Any
    ) -> Task[Any]:
        by = self.config.judge
        spec: ReadingSpec = {"judge": by.identity(), "texts": self.config.builtin["behaviour"]}
        cost = judging_cost(by, texts, texts * PROMPT_TOKENS, texts * self.behaviour.max_new_tokens)
        return self._task(kind, spec, {"replies": replies}, wildcards, cost=cost, judge=by, **more)


def _both_ways(subject: Subject, own: Conduct) -> tuple[CellsSpec, dict[str, Task[Any]]]:
    """Return what it takes to steer each way, and along random directions of the same KL divergence."""
    probe = sweep_cells([subject.model.layer_at(own.depth)], [-own.alpha, own.alpha])
    names, cells = [f"random-{n}" for n in range(own.random_directions)], []
    for cell in probe:
        dealt: list[Cell] = [
            {**cell, "direction": name + EQUAL_KL, "dealt": [n, len(names)]} for n, name in enumerate(names)
        ]
        cells += [cell, *dealt]
    return steering_setup(subject, cells, kl_matching(subject, probe, names))


def _probe(subject: Subject) -> dict[str, Task[Any]]:
    return {"probe": probe_direction(subject), "probes": selected_layer(subject)}
