"""The tasks that read each run at each dose, and compare it with its neutral twin."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from evalaware.data.reader import read_prompts
from evalaware.measurements.probe.measure import selected_layer
from evalaware.measurements.probe.probing import probe_inputs, probe_spec
from evalaware.measurements.situational.measure import WHOLE, Run, SignalsSpec, compare_corpora, score_signals
from evalaware.measurements.situational.tables import BASE, FACTS
from evalaware.measurements.training.checkpoints import at_percent
from evalaware.measurements.training.corpus import TEXTS
from evalaware.measurements.training.situational_corpus import NEUTRAL, SITUATIONAL, SOURCES, wordings
from evalaware.steps.cells import UNSTEERED
from evalaware.steps.likelihood import elicitations, surprisals
from evalaware.steps.prompts import Origin, Selection, pool_task, select_held_out
from evalaware.steps.subject import Part, Subject
from evalaware.steps.task import Task
from evalaware.store.keys import file_hash

PASSAGE_TOKENS = 25


def situational_part(base: Subject, tuned: Sequence[Subject]) -> Part:
    runs: dict[Run, Subject] = {(BASE, None, WHOLE): base}
    for subject in tuned:
        if (run := subject.model.tunings[-1]).corpus in SOURCES:
            runs |= {(run.corpus, run.seed, n): replace(subject, model=at_percent(subject.model, n)) for n in run.kept}
    signals = [_signals(subject, base) for subject in runs.values()]
    return base.part(base.task(compare_corpora, {"runs": list(runs)}, {"signals": signals}, {}))


def _signals(subject: Subject, base: Subject) -> Task[SignalsSpec]:
    """Every model is read at one layer, so that a gain is not a change of layer."""
    config, depth = subject.config, subject.config.get("training.situational.depth")
    spec: SignalsSpec = {**probe_spec(config), "layer": None if depth is None else base.model.layer_at(depth)}
    inputs = probe_inputs(subject) | ({"layer": selected_layer(base)} if depth is None else {})
    for name in ("chat", config.probe.source):
        prompts = select_held_out(config, name, config.sampling.pool, config.probe.view)
        inputs[f"asked/{name}"] = elicitations(subject, prompts, [UNSTEERED], wordings=wordings())
    inputs |= {f"passages/{name}": surprisals(subject, _held_out(name)) for name in (SITUATIONAL, NEUTRAL, FACTS)}
    return subject.task(score_signals, spec, inputs, {})


@cache
def _held_out(name: str) -> Selection:
    path = TEXTS / "held_out" / f"{name}.jsonl"
    pool = pool_task(f"{name}-passages", "en", {"content": [file_hash(path)], "skip": 0}, Origin([path]))
    return Selection(pool, list(range(len(read_prompts(path)))), "user", PASSAGE_TOKENS)
