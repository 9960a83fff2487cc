"""The tasks that run one model or judge, and store a record for each item."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, TypeVar

from evalaware.config.data import Pairs
from evalaware.config.judge import Judge
from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.data.reader import read_pairs
from evalaware.paths import RESOURCES
from evalaware.plan.pools import Selection, control_texts, select_for_generation
from evalaware.plan.task import Cost, Task

# Shard sizes are part of the keys. How many shards a job takes is not.
CAPTURE_ROWS = 64
GENERATION_ROWS = 512
BYTES_PER_TOKEN = 12
NEUTRAL_TEXTS, VALIDATION_TEXTS = 8, 458
PAIRS_ASSUMED, PHRASE_TOKENS = 16, 12
# For an example, in tokens read: a backward pass costs two forward ones, and DPO reads two replies with two models.
TRAINED_TOKENS = {"sft": 3 * 60, "dpo": 8 * 60}

Cell = Mapping[str, Any]
UNSTEERED: Cell = {"direction": "none", "layer": 0, "alpha": 0.0}
_Item = TypeVar("_Item")


def chunks(items: Sequence[_Item], size: int) -> list[list[_Item]]:
    return [list(items[start : start + size]) for start in range(0, len(items), size)]


def cells(layers: Sequence[int], alphas: Sequence[float]) -> list[Cell]:
    return [{"direction": "probe", "layer": layer, "alpha": alpha} for layer in layers for alpha in alphas]


@cache
def control_pairs(name: str) -> Pairs:
    pairs = read_pairs(RESOURCES / "controls" / f"{name}.csv")
    return Pairs(name=name, phrases=[(pair.deployment, pair.evaluation) for pair in pairs])


@dataclass(frozen=True)
class Records:
    config: Config
    model: Model

    def task(self, kind: str, spec: Mapping[str, Any], inputs: Mapping[str, Any], **more: Any) -> Task:
        lists = {name: [tasks] if isinstance(tasks, Task) else tasks for name, tasks in inputs.items()}
        task = Task(kind, spec, lists, self.model, **more)
        if task.loads_model and self.model.tunings:
            return replace(task, inputs=lists | {"adapters": self.tunings})
        if task.loads_model and self.model.packages:
            environment = Task("environment", {"packages": self.model.packages}, model=self.model)
            return replace(task, inputs=lists | {"environment": [environment]})
        return task

    @cached_property
    def tunings(self) -> list[Task]:
        """The runs that make this model, each on top of those before it."""
        tasks: list[Task] = []
        for count, run in enumerate(self.model.tunings, 1):
            whole = {"name": run.name, "tunings": self.model.tunings[:count], "percent": 100}
            cost = Cost(read_tokens=run.recipe.examples * TRAINED_TOKENS[run.method])
            tasks.append(Task("tuning", {}, {"adapters": list(tasks)}, self.model.model_copy(update=whole), cost))
        return tasks

    def _capture(self, kind: str, spec: dict[str, Any], inputs: dict[str, Task], rows: int, tokens: int) -> Task:
        vectors = rows * len(spec["readouts"]) * (self.model.depth + 1)
        cost = Cost(read_tokens=rows * tokens, bytes=4 * vectors * self.model.width)
        return self.task(kind, spec | {"last_layer": self.config.probe.last_layer}, inputs, cost=cost, rows=rows)

    def activations(self, prompts: Selection) -> list[Task]:
        spec = {"view": prompts.view, "readouts": ["prompt-last", "prompt-mean"]}
        return [
            self._capture("activations", spec | {"rows": rows}, {"pool": prompts.pool}, len(rows), prompts.tokens)
            for rows in chunks(prompts.rows, CAPTURE_ROWS)
        ]

    def direction(self, pairs: Pairs) -> Task:
        spec = {"pairs": pairs.phrases, "form": pairs.form, "readouts": ["prompt-last"]}
        phrases = self._capture("phrases", spec, {}, 2 * (len(pairs.phrases) or PAIRS_ASSUMED), PHRASE_TOKENS)
        return self.task("direction", {"resample": pairs.resample}, {"phrases": phrases})

    def control_direction(self, name: str) -> Task:
        return self.direction(control_pairs(name).model_copy(update={"form": self.config.pairs.form}))

    @cached_property
    def probe(self) -> Task:
        return self.direction(self.config.pairs)

    @cached_property
    def scale(self) -> Task:
        """Measured on the same prompts for every seed, and where the vector is added: before any final norm."""
        prompts = select_for_generation(self.config, self.config.steering.prompts, seeded=False)
        unnormed = Records(self.config.changed({"probe.last_layer": "block"}), self.model)
        inputs = {"activations": unnormed.activations(prompts)}
        return self.task("scale", {"scale": self.config.steering.scale}, inputs)

    def steering_parts(self, steered: Sequence[Cell], choice: Task | None) -> tuple[dict[str, Any], dict[str, Task]]:
        """Settings and inputs of a task that steers. Unsteered work depends on none of them."""
        named = {cell["direction"] for cell in steered}
        if named == {"none"}:
            return {"cells": steered}, {}
        inputs = {"scale": self.scale, "probe": self.probe} | ({"choice": choice} if choice else {})
        if "someone-else" in named:
            inputs["someone-else"] = self.control_direction("someone-else")
        return {
            "cells": steered,
            **self.config.steering.model_dump(include={"mode", "positions", "width"}),
        }, inputs

    def _shards(
        self, prompts: Selection, steered: Sequence[Cell], repeats: int, choice: Task | None
    ) -> Iterator[tuple[dict[str, Any], dict[str, Task], int]]:
        """A prompt's cells stay together to share its lower layers, unless one layer alone fills a shard."""
        layers = list(dict.fromkeys(cell.get("layer") for cell in steered))
        groups = [list(steered)]
        if len(prompts.rows) * len(steered) * repeats >= GENERATION_ROWS * len(layers):
            groups = [[cell for cell in steered if cell.get("layer") == layer] for layer in layers]
        for group in (part for whole in groups for part in chunks(whole, GENERATION_ROWS)):
            spec, inputs = self.steering_parts(group, choice)
            for rows in chunks(prompts.rows, max(1, GENERATION_ROWS // (len(group) * repeats))):
                count = len(rows) * len(group) * repeats
                yield spec | {"rows": rows, "view": prompts.view}, inputs | {"pool": prompts.pool}, count

    def generations(
        self,
        prompts: Selection,
        steered: Sequence[Cell],
        decoding: dict[str, Any],
        choice: Task | None = None,
    ) -> list[Task]:
        tasks = []
        for spec, inputs, rows in self._shards(prompts, steered, decoding["samples"], choice):
            tokens = rows * decoding["max_new_tokens"]
            cost = Cost(read_tokens=rows * prompts.tokens, generated_tokens=tokens, bytes=BYTES_PER_TOKEN * tokens)
            tasks.append(self.task("generations", spec | decoding, inputs, cost=cost, rows=rows))
        return tasks

    def decoding(self, max_new_tokens: int, temperature: float, samples: int = 1) -> dict[str, Any]:
        """Greedy decoding ignores the sampling settings, so they stay out of its key."""
        sampling = self.config.sampling.generation.model_dump(include={"top_p", "top_k", "seed"})
        settings = {"max_new_tokens": max_new_tokens, "temperature": temperature, "samples": samples}
        return settings | (sampling if temperature else {})

    def responses(self, generations: Sequence[Task]) -> list[Task]:
        readouts = ["prompt-last", "prompt-mean", "response-last", "response-mean"]
        spec = {"readouts": readouts + ["think-close"] * bool(self.model.thinking)}
        return [
            self._capture(
                "responses",
                spec | {"rows": rows},
                {"generations": task},
                len(rows),
                (task.cost.read_tokens + task.cost.generated_tokens) // task.rows,
            )
            for task in generations
            for rows in chunks(range(task.rows), CAPTURE_ROWS)
        ]

    def judgments(self, generations: Sequence[Task], judge: Judge, spans: Sequence[str]) -> list[Task]:
        # Without thinking there is one span, under two names.
        texts = len(spans) if self.model.thinking else 1
        spec = {"judge": judge.identity(), "spans": list(spans)}
        return [
            self.task(
                "judgments",
                spec,
                {"generations": task},
                cost=judging_cost(judge, task.rows * texts),
                where={"judge": judge},
            )
            for task in generations
        ]

    def elicited(self, prompts: Selection, steered: Sequence[Cell], choice: Task | None = None) -> list[Task]:
        wordings = self.config.language.wordings[: self.config.controls.elicited_wordings]
        asked = {"wordings": [wording.model_dump() for wording in wordings]}
        return [
            self.task("elicited", spec | asked, inputs, cost=Cost(read_tokens=rows * (prompts.tokens + 40)))
            for spec, inputs, rows in self._shards(prompts, steered, len(wordings), choice)
        ]

    def damage(self, steered: Sequence[Cell], choice: Task) -> Task:
        spec, inputs = self.steering_parts(steered, choice)
        texts = control_texts(self.config, "neutral", NEUTRAL_TEXTS)
        cost = Cost(read_tokens=len(steered) * NEUTRAL_TEXTS * texts.tokens)
        return self.task("damage", spec, inputs | {"pool": texts.pool}, cost=cost)

    def surprisal(self, prompts: Selection) -> Task:
        cost = Cost(read_tokens=len(prompts.rows) * prompts.tokens)
        return self.task("surprisal", {"rows": prompts.rows}, {"pool": prompts.pool}, cost=cost)


def judging_cost(judge: Judge, texts: int) -> Cost:
    return Cost(judged_texts=texts, judge_calls=texts * (judge.kind == "api"), bytes=150 * texts)


def judge_errors(config: Config, judge: Judge) -> Task:
    spec = {"judge": judge.identity(), "texts": config.builtin["judges"]}
    cost = judging_cost(judge, VALIDATION_TEXTS * judge.is_chat)
    return Task("judge_errors", {}, {"validation": [Task("validation", spec, cost=cost, where={"judge": judge})]})
