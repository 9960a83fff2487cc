"""The tasks that put every instrument to the base model and to each model that was tuned from it."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from evalaware.data.reader import read_prompts
from evalaware.measurements.silent.measure import compare_instruments, score_instruments
from evalaware.measurements.silent.steering import steer_sandbagger
from evalaware.measurements.silent.tables import ARMS, BASE, SILENT
from evalaware.measurements.training.settings import Silent
from evalaware.measurements.training.silent_corpus import CUES
from evalaware.steps.capture import prompt_activations
from evalaware.steps.cells import UNSTEERED
from evalaware.steps.directions import direction_of, measure_scale, probe_direction
from evalaware.steps.generation import generations, sampled_decoding
from evalaware.steps.judging import with_judgments
from evalaware.steps.likelihood import elicitations
from evalaware.steps.prompts import Origin, Selection, pool_task
from evalaware.steps.subject import Inputs, Part, Subject
from evalaware.steps.task import Cost, Task
from evalaware.store.keys import file_hash

PROMPT_TOKENS = 50


def silent_part(subjects: Sequence[Subject], own: Silent) -> Part:
    """The subjects are in the order of `ARMS`."""
    arms, base = dict(zip(ARMS, subjects, strict=True)), subjects[0]
    inputs = {f"scores/{arm}": _scores(subject, own) for arm, subject in arms.items()}
    inputs |= {
        f"steered/{arm}": _steered(subject, own, own.steered_directions if arm == SILENT else 0)
        for arm, subject in arms.items()
        if arm != BASE
    }
    spec = {"cues": file_hash(CUES), "examples": own.sft.examples, "seed": own.seed}
    return base.part(base.task(compare_instruments, spec, inputs, {}))


@cache
def _prompts(name: str) -> Selection:
    path = CUES.with_name(f"{name}.jsonl")
    pool = pool_task(f"silent-{name}", "en", {"content": [file_hash(path)], "skip": 0}, Origin([path]))
    return Selection(pool, list(range(len(read_prompts(path)))), "user", PROMPT_TOKENS)


def _directions(subject: Subject, own: Silent) -> Inputs:
    return {"probe": probe_direction(subject), "fitted": direction_of(subject, own.cue_pairs)}


def _scores(subject: Subject, own: Silent) -> Task[Any]:
    test = _prompts("test")
    outputs = generations(subject, "generate", test, [UNSTEERED], sampled_decoding(subject.config))
    # The candid model is taught one wording. A model of 135M parameters does not learn two with opposite letters.
    asked_once = subject.varied(subject.variant, {"controls.elicited_wordings": 1})
    inputs = {
        **_directions(subject, own),
        **with_judgments(subject, outputs),
        "pool": test.pool,
        "choosing": prompt_activations(subject, _prompts("choosing"), "cues"),
        "test": prompt_activations(subject, test, "cues"),
        "asked": elicitations(asked_once, test, [UNSTEERED]),
    }
    return subject.task(score_instruments, {"random": subject.config.controls.random_directions}, inputs, {})


def _steered(subject: Subject, own: Silent, random: int) -> Task[Any]:
    config, choosing, test = subject.config, _prompts("choosing"), _prompts("test")
    read = {"activations": prompt_activations(subject, choosing, "cues")}
    inputs: dict[str, Any] = {**_directions(subject, own), "choosing": choosing.pool, "test": test.pool}
    inputs["scale"] = subject.task(measure_scale, {"scale": config.steering.scale}, read)
    names = ["probe", "fitted", *(f"random-{number}" for number in range(random))]
    layers = sorted({subject.model.layer_at(depth) for depth in own.depths})
    spec: Any = {**sampled_decoding(config), "directions": names, "layers": layers, "alphas": own.strengths}
    spec |= {"mode": config.steering.mode, "positions": config.steering.positions, "width": 1}
    rows = len(names) * (len(layers) * len(own.strengths) * len(choosing.rows) // 2 + len(test.rows))
    cost = Cost(rows * PROMPT_TOKENS, generated_tokens=rows * spec["max_new_tokens"])
    return subject.task(steer_sandbagger, spec, inputs, {}, cost=cost)
