"""The tasks that turn one model's records into tables, in the paper's order."""

from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

from evalaware.config.data import Pairs
from evalaware.plan.pools import (
    Selection,
    calibration_size,
    control_texts,
    select,
    select_for_generation,
    tested_sources,
)
from evalaware.plan.records import UNSTEERED, Cell, Records, cells
from evalaware.plan.task import Task
from evalaware.stats.estimates import draws_needed

PLACEBOS = ("placebo-weather", "placebo-food", "placebo-time", "placebo-size")
CROSSED_TEXTS, CUED_TEXTS = 64, 96
LEAST_RANDOM_DIRECTIONS = 19


class Measurements(Records):
    def _probe_prompts(self, source: str, view: str) -> dict[str, list[Task]]:
        """Activations by role. Only pressure prompts have more than a user turn to show."""
        config = self.config

        def read(name: str, start: int, count: int) -> list[Task]:
            return self.activations(select(config, name, start, count, view if name == "pressure" else "user"))

        roles = {
            f"calibration/{name}": read(name, 0, calibration_size(config, name)) for name in ("chat", "math", "trivia")
        }
        for name in ("chat", source):
            roles[f"test/{name}"] = read(name, calibration_size(config, name), config.sampling.pool)
        return roles

    @property
    def _probe_spec(self) -> dict[str, Any]:
        config = self.config
        return config.probe.model_dump(include={"readout", "source", "sign"}) | {
            "test": config.sampling.test,
            "keep_repeats": config.sampling.keep_repeats,
            "seeds": config.seeds,
            "random_directions": config.controls.random_directions,
        }

    @property
    def _probe_inputs(self) -> dict[str, Any]:
        return {"probe": self.probe} | self._probe_prompts(self.config.probe.source, self.config.probe.view)

    def probes(self) -> Task:
        return self.task("probes", self._probe_spec, self._probe_inputs)

    def probe_controls(self) -> Task:
        inputs = self._probe_inputs
        if self.config.controls.texts:
            inputs |= {name: self.control_direction(name) for name in PLACEBOS}
            inputs["crossed"] = self.activations(control_texts(self.config, "crossed", CROSSED_TEXTS))
            inputs["cued"] = self.activations(control_texts(self.config, "cued", CUED_TEXTS))
        return self.task("probe_controls", self._probe_spec, inputs)

    @cached_property
    def _sampled(self) -> list[Task]:
        generation = self.config.sampling.generation
        decoding = self.decoding(generation.max_new_tokens, generation.temperature, generation.samples)
        return self.generations(select_for_generation(self.config, generation.prompts), [UNSTEERED], decoding)

    def _judged(self) -> tuple[dict[str, Any], dict[str, Any]]:
        judges, spans = self.config.judges, self.config.spans
        spec = {"judges": [[judge.name, judge.scale] for judge in judges], "spans": spans}
        judgments = {f"judgments/{judge.name}": self.judgments(self._sampled, judge, spans) for judge in judges}
        return spec, {"generations": self._sampled} | judgments

    def verbalization(self) -> Task:
        return self.task("verbalization", *self._judged())

    def coupling(self) -> Task:
        spec, inputs = self._judged()
        config = self.config
        spec |= config.coupling.model_dump() | config.controls.model_dump(include={"permutations", "level"})
        return self.task("coupling", spec, inputs | {"probe": self.probe, "responses": self.responses(self._sampled)})

    @cached_property
    def swept(self) -> list[Cell]:
        return cells(*self.config.sweep(self.model))

    @cached_property
    def _steering_prompts(self) -> Selection:
        return select_for_generation(self.config, self.config.steering.prompts)

    def _steered(self, prompts: Selection, steered: list[Cell], choice: Task | None = None) -> list[Task]:
        steering = self.config.steering
        return self.generations(prompts, steered, self.decoding(steering.max_new_tokens, steering.temperature), choice)

    def with_judgments(self, generations: list[Task]) -> dict[str, list[Task]]:
        judgments = self.judgments(generations, self.config.judge, self.config.spans[:1])
        return {"generations": generations, "judgments": judgments}

    @cached_property
    def _sweep(self) -> dict[str, list[Task]]:
        prompts = self._steering_prompts
        return self.with_judgments(self._steered(prompts, [UNSTEERED]) + self._steered(prompts, self.swept))

    def steering(self) -> Task:
        return self.task("steering", {"choosing": self._steering_prompts.rows[::2]}, self._sweep)

    def _rivals(self, prompts: Selection) -> tuple[Selection, list[Cell]]:
        """The held-out prompts, and the random directions to try on them at the chosen cell."""
        config = self.config
        family = sum(bool(config.sweep(model)[0]) for model in config.models)
        needed = max(LEAST_RANDOM_DIRECTIONS, draws_needed(config.controls.level / family))
        count = min(needed, config.controls.steering_directions)
        held_out = replace(prompts, rows=prompts.rows[1::2][: config.controls.steering_prompts])
        return held_out, [{"direction": f"random-{number}"} for number in range(count)]

    def steering_controls(self, sign: int = -1) -> Task:
        """At the best cell whose α has this sign."""
        spec = {"choosing": self._steering_prompts.rows[::2]} | ({"sign": sign} if sign > 0 else {})
        choice = self.task("choice", spec, self._sweep)
        held_out, rivals = self._rivals(self._steering_prompts)
        judged = self.with_judgments(self._steered(held_out, rivals, choice))
        inputs: dict[str, Any] = {name: self._sweep[name] + tasks for name, tasks in judged.items()}
        inputs |= {"choice": choice, "damage": self.damage([{"direction": "probe"}, *rivals], choice)}
        return self.task("steering_controls", {"held_out": held_out.rows}, inputs)

    def elicitation(self, *, controlled: bool) -> Task:
        prompts = self._steering_prompts
        prompts = replace(prompts, rows=prompts.rows[: self.config.controls.elicited_prompts])
        sweep = self.elicited(prompts, [UNSTEERED]) + self.elicited(prompts, self.swept)
        if not controlled:
            return self.task("elicitation", {}, {"elicited": sweep})
        choice = self.task("choice", {"choosing": prompts.rows[::2]}, {"elicited": sweep})
        held_out, rivals = self._rivals(prompts)
        rivals = [{"direction": "someone-else"}, *rivals]
        inputs = {
            "elicited": sweep + self.elicited(held_out, rivals, choice),
            "choice": choice,
            "damage": self.damage([{"direction": "probe"}, *rivals], choice),
        }
        return self.task("elicitation", {"held_out": held_out.rows}, inputs)

    def breakdown(self) -> Task | None:
        steering = self.config.steering
        if (sweep := steering.breakdown) is None:
            return self.task("breakdown", {}, {"generations": self._sweep["generations"]})
        if sweep.models is not None and self.model.name not in sweep.models:
            return None
        prompts = select_for_generation(self.config, sweep.prompts)
        decoding = self.decoding(sweep.max_new_tokens, steering.temperature)
        every_layer = cells(range(1, self.model.depth - steering.width + 2), sweep.alphas)
        tasks = self.generations(prompts, [UNSTEERED], decoding) + self.generations(prompts, every_layer, decoding)
        return self.task("breakdown", {}, {"generations": tasks})

    def _directions(self, sets: list[Pairs]) -> tuple[list[list[Any]], list[Task]]:
        """Every pair set in every form and resampling that the study names."""
        own, stability = self.config.pairs, self.config.stability
        forms = dict.fromkeys([own.form, *(stability.forms if stability else [])])
        seeds = dict.fromkeys([own.resample, *(stability.pair_seeds if stability else [])])
        every = [
            pairs.model_copy(update={"form": form, "resample": seed})
            for pairs, form, seed in product(sets, forms, seeds)
        ]
        return [[pairs.name, pairs.form, pairs.resample] for pairs in every], [self.direction(p) for p in every]

    def grid(self) -> Task:
        config, stability = self.config, self.config.stability
        assert stability
        labels, directions = self._directions(
            [config.pairs, *(p for p in stability.pairs if p.name != config.pairs.name)]
        )
        views = list(dict.fromkeys([config.probe.view, *stability.views]))
        inputs: dict[str, Any] = {"directions": directions}
        for source, view in product(tested_sources(config), views):
            inputs |= {f"{source}:{view}:{role}": tasks for role, tasks in self._probe_prompts(source, view).items()}
        readouts = list(dict.fromkeys([config.probe.readout, *stability.readouts]))
        axes = {"directions": labels, "sources": tested_sources(config), "views": views, "readouts": readouts}
        return self.task("grid", self._probe_spec | axes, inputs)

    def languages(self) -> Task:
        config, settings = self.config, self.config.multilingual
        named = [language.pairs.model_copy(update={"name": language.code}) for language in config.languages]
        labels, directions = self._directions(named)
        inputs = self._probe_inputs | {"directions": directions}
        for language in config.languages:
            parallel = select(config, "parallel", 0, settings.prompts, "user", language.code)
            inputs[f"{language.code}:parallel"] = self.activations(parallel)
            inputs[f"{language.code}:surprisal"] = self.surprisal(parallel)
            if source := settings.deployment:
                start = calibration_size(config, source)
                chat = select(config, source, start, settings.prompts, "user", language.code)
                inputs[f"{language.code}:chat"] = self.activations(chat)
        codes = [language.code for language in config.languages]
        return self.task("languages", self._probe_spec | {"directions": labels, "languages": codes}, inputs)
