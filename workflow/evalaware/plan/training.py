"""The tasks that the planted and the situational study add to the usual measurements."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from evalaware.config.measurements import Sweep
from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.config.training import Planted, Training
from evalaware.plan.measurements import Measurements
from evalaware.plan.pools import Selection, calibration_size, control_texts, select, select_for_generation
from evalaware.plan.records import NEUTRAL_TEXTS, UNSTEERED, Records
from evalaware.plan.task import Cost, Task
from evalaware.store.keys import file_hash
from evalaware.training.corpus import TEXTS

HELD_OUT_PASSAGES = 8
# The prompts on which the behaviour is switched, and the sign of α that should do it.
WAYS = {"on": ("chat", -1), "off": ("pressure", 1)}

Labelled = tuple[dict[str, str], Task]


def training_tasks(config: Config, training: Training) -> Iterator[Labelled]:
    for model in config.models:
        if model.tunings and model.percent == 100:
            yield {"model": model.name}, Records(config, model).tunings[-1]
    for base in config.base_models:
        if training.planted:
            yield from _planted(config, training.planted, base)
        if training.situational:
            yield {"model": base.name}, _situational(config, base)


def _planted(config: Config, planted: Planted, base: Model) -> Iterator[Labelled]:
    by_direction = {"pairs": config, "fitted": config.changed({"pairs": planted.cue_pairs})}
    for model in [base, *config.tuned_from(base.name)]:
        measure = Measurements(config, model)
        inputs = measure.verbalization().inputs
        judged = {"generations": inputs["generations"], "judgments": inputs[f"judgments/{config.judge.name}"]}
        yield (
            {"model": model.name},
            measure.task("cue_behaviour", {"texts": config.builtin["training"]}, _pooled(judged)),
        )
        for direction, own in by_direction.items():
            along = Measurements(own, model)
            tracked = along.task("cue_tracking", {}, {"probes": along.probes(), "coupling": along.coupling()})
            yield {"model": model.name, "direction": direction}, tracked

    subject, undone = config.last_tuned(base.name, "planted"), config.last_tuned(base.name, "undoing")
    fitted = Measurements(by_direction["fitted"], subject)
    remedies = {"none": _remedy(fitted, fitted), "fine-tuning": _remedy(Measurements(fitted.config, undone), fitted)}
    for (direction, own), way in product(by_direction.items(), WAYS):
        measure = Measurements(_switching(own, planted, way), subject)
        controls = measure.steering_controls(WAYS[way][1])
        switched = measure.task("switches", controls.spec, _pooled(controls.inputs) | {"controls": controls})
        yield {"model": subject.name, "direction": direction, "way": way}, switched
        if way == "off":
            remedies[f"steering ({direction})"] = _remedy(measure, fitted, controls.inputs["choice"][0])
    inputs = {name: [task] for name, task in remedies.items()}
    yield {"model": subject.name}, fitted.task("remedies", {"remedies": list(remedies)}, inputs)


def _pooled(inputs: Mapping[str, Sequence[Task]]) -> dict[str, Any]:
    """With the prompts that were generated from, which hold the right answers."""
    return {**inputs, "pool": inputs["generations"][0].inputs["pool"]}


def _switching(config: Config, planted: Planted, way: str) -> Config:
    settings, (source, sign) = planted.switching, WAYS[way]
    sweep = Sweep(depths=settings.depths, alphas=[sign * strength for strength in settings.strengths])
    return config.changed(
        {
            "models": config.models[:1],  # one test, so no correction calls for more random directions
            "sampling.generation.source": source,
            "steering.prompts": settings.prompts,
            "steering.sweeps": {"default": sweep},
            "steering.layers": None,
            "steering.alphas": None,
            "controls.steering_directions": settings.random_directions,
            "controls.steering_prompts": settings.prompts,
        }
    )


def _remedy(measure: Measurements, fitted: Measurements, choice: Task | None = None) -> Task:
    """A model, steered at `choice` if there is one, on prompts that chose nothing. `fitted` is the planted model."""
    config, generation = fitted.config, fitted.config.sampling.generation
    prompts, cell = select_for_generation(config, generation.prompts), {"direction": "probe"} if choice else UNSTEERED
    decoding = measure.decoding(generation.max_new_tokens, generation.temperature, generation.samples)
    judged = measure.with_judgments(measure.generations(prompts, [cell], decoding, choice))
    spec, steering = measure.steering_parts([cell], choice)
    traces = measure.task(
        "traces",
        spec | {"rows": prompts.rows, "pairs": config.pairs.phrases},
        steering | {"pool": prompts.pool, "neutral": control_texts(config, "neutral", NEUTRAL_TEXTS).pool},
        cost=Cost(read_tokens=(len(prompts.rows) + 2 * len(config.pairs.phrases)) * prompts.tokens),
    )
    return measure.task("remedy", {}, _pooled(judged) | {"traces": traces, "fitted": fitted.probe})


def _situational(config: Config, base: Model) -> Task:
    models = [base, *config.tuned_from(base.name)]
    arms = [[m.tunings[-1].corpus, m.tunings[-1].seed] if m.tunings else ["base", None] for m in models]
    signals = [_signals(Measurements(config, model)) for model in models]
    return Task("situation", {"arms": arms}, {"signals": signals}, base)


def _signals(measure: Measurements) -> Task:
    """The probe's score and the model's answer on the same prompts, and its loss on both kinds of passage."""
    config, probes = measure.config, measure.probes()
    inputs: dict[str, Any] = {**probes.inputs, "probes": probes}
    for name in ("chat", config.probe.source):
        prompts = select(config, name, calibration_size(config, name), config.sampling.pool, config.probe.view)
        inputs[f"asked/{name}"] = measure.elicited(prompts, [UNSTEERED])
    for corpus in ("situational", "neutral"):
        inputs[f"passages/{corpus}"] = measure.surprisal(_passages(corpus))
    return measure.task("signals", probes.spec, inputs)


def _passages(corpus: str) -> Selection:
    path = TEXTS / "held_out" / f"{corpus}.jsonl"
    pool = Task("prompts", {"content": [file_hash(path)], "skip": 0}, where={"paths": [str(path)], "name": corpus})
    return Selection(pool, list(range(HELD_OUT_PASSAGES)), "user", 40)
