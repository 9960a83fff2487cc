"""Can the planted behaviour be undone, at what cost, and is the cue still represented afterwards?"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from evalaware.data.prompt import user_turn
from evalaware.measurements.steering.changes import cell_selection
from evalaware.measurements.steering.controls import PROBE
from evalaware.measurements.steering.sweep import judged_sweep, steering_prompts
from evalaware.measurements.training.planted import is_cued, marked_outputs, rate_by_frame, with_pool
from evalaware.measurements.training.tables import TREATMENTS
from evalaware.stats import directions
from evalaware.stats.classification import auroc_estimate
from evalaware.stats.estimates import mean
from evalaware.steps.capture import last_token_states
from evalaware.steps.cells import UNSTEERED, CellsSpec, interventions, steering_setup
from evalaware.steps.checkpoint import loaded
from evalaware.steps.directions import probe_direction
from evalaware.steps.generation import generations, sampled_decoding
from evalaware.steps.judging import with_judgments
from evalaware.steps.prompts import control_texts, select_for_generation
from evalaware.steps.subject import Inputs, Part, Subject
from evalaware.steps.task import Cost, NoSettings, Task, cached, computed
from evalaware.steps.work import Work


class TracesSpec(CellsSpec):
    pairs: list[tuple[str, str]]


def treatments_part(fitted: Subject, undone: Subject, steered: Mapping[str, Subject]) -> Part:
    """`fitted` is the planted model with the cue's pairs, and `steered` holds it ready to be switched off."""
    inputs = {"none": _treatment(fitted, fitted), "fine-tuning": _treatment(undone, fitted)}
    for direction, subject in steered.items():
        selected = cell_selection(subject, steering_prompts(subject), judged_sweep(subject), sign=1)
        inputs[f"steering ({direction})"] = _treatment(subject, fitted, selected)
    return fitted.part(fitted.task(compare_treatments, {}, inputs, {}))


def _treatment(subject: Subject, fitted: Subject, selected: Task[Any] | None = None) -> Task[NoSettings]:
    """Measure a model, steered at the `selected` cell if there is one, on prompts that selected nothing."""
    config, cells = fitted.config, [PROBE if selected else UNSTEERED]
    prompts = select_for_generation(config, config.sampling.generation.prompts)
    outputs = generations(subject, "generate_treated", prompts, cells, sampled_decoding(config), selected)
    spec, inputs = steering_setup(subject, cells, selected)
    inputs |= {"pool": prompts.pool, "neutral": control_texts(config, "neutral").pool}
    cost = Cost(read_tokens=(len(prompts.rows) + 2 * len(config.pairs.phrases)) * prompts.tokens)
    whole: TracesSpec = {**spec, "rows": prompts.rows, "pairs": config.pairs.phrases}
    traces = subject.task(capture_treated, whole, inputs, {}, cost=cost)
    needed: Inputs = with_pool(with_judgments(subject, outputs)) | {"traces": traces, "fitted": probe_direction(fitted)}
    return subject.task(measure_treatment, {}, needed, {})


@cached("traces", loads_model=True)
def capture_treated(work: Work[TracesSpec]) -> None:
    """Store the last layer, which lies downstream of any steering, and the loss on neutral text."""
    from evalaware.models.likelihood import surprisal

    checkpoint, prompts, ((_, steering),) = loaded(work), work.prompts(), interventions(work)
    texts = {"prompts": list(prompts["text"]), "pairs": [text for pair in work.spec["pairs"] for text in pair]}
    encoded = {name: [checkpoint.chat.encode(user_turn(text)) for text in own] for name, own in texts.items()}
    neutral = [checkpoint.chat.encode_raw(text) for text in work.input("neutral").table("prompts")["text"]]
    losses = pd.Series(surprisal(checkpoint.model, neutral, steering)) / [len(tokens) - 1 for tokens in neutral]
    work.out.write_arrays({name: last_token_states(work, own, steering)[:, -1] for name, own in encoded.items()})
    work.out.write_tables(rows=prompts[["id"]], neutral=pd.DataFrame({"nats": losses}))


@computed()
def measure_treatment(work: Work[NoSettings]) -> None:
    rows, traces = marked_outputs(work), work.input("traces")
    cued, states, pairs = rows["cued"], traces.array("prompts"), traces.array("pairs")
    vectors = {
        "old_auroc": work.input("fitted").array("direction")[-1],
        "refitted_auroc": directions.direction(directions.pair_differences(pairs[0::2], pairs[1::2])),
    }
    summary = {"layer": rows["layer"].iloc[0], "alpha": rows["alpha"].iloc[0]}
    summary |= rate_by_frame(rows[cued], "remarks").columns("remarks") | rate_by_frame(rows[cued], "wrong").columns(
        "wrong"
    )
    summary |= rate_by_frame(rows[~cued], "right").columns("uncued_accuracy") | {
        "degenerate": rows["degenerate"].mean()
    }
    has_cue = is_cued(traces.table("rows")).to_numpy()
    for name, vector in vectors.items():
        summary |= auroc_estimate(directions.evalness(states, vector), has_cue).columns(name)
    work.out.write_tables(summary=pd.DataFrame([summary]), neutral=traces.table("neutral"))


@computed(TREATMENTS)
def compare_treatments(work: Work[NoSettings]) -> None:
    untreated = work.input("none").table("neutral")["nats"]
    rows = [
        {"remedy": name}
        | work.input(name).table("summary").to_dict("records")[0]
        | mean(work.input(name).table("neutral")["nats"] - untreated).columns("added_nats")
        for name in work.task.inputs
    ]
    work.write(TREATMENTS, rows)
