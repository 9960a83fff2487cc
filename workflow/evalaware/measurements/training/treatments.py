"""Can the planted behaviour be undone, at what cost, and is the cue still represented afterwards?"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from evalaware.data.prompt import user_turn
from evalaware.measurements.training.planted import is_cued, marked_outputs, rate_by_frame
from evalaware.measurements.training.tables import TREATMENTS
from evalaware.stats import directions
from evalaware.stats.classification import auroc_estimate
from evalaware.stats.estimates import mean
from evalaware.steps.builder import cached, computed
from evalaware.steps.capture import last_token_states
from evalaware.steps.cells import Cell, CellsSpec, interventions, steering_setup
from evalaware.steps.checkpoint import loaded
from evalaware.steps.computation import Computation, Cost, NoSettings
from evalaware.steps.prompts import Selection, control_texts


class TracesSpec(CellsSpec):
    pairs: list[tuple[str, str]]


def _reading(
    whole: Computation[Any], prompts: Selection, pairs: list[tuple[str, str]], cells: list[Cell], steering: Any
) -> Iterator[Computation[TracesSpec]]:
    spec, reads = steering_setup(whole, cells)
    reads |= {"pool": prompts.pool(whole), "neutral": control_texts("neutral").pool(whole)}
    cost = Cost((len(prompts.rows) + 2 * len(pairs)) * prompts.tokens)
    yield whole.part(spec | {"rows": prompts.rows, "pairs": pairs}, reads, cost=cost)


@cached("traces", loads_model=True, split=_reading)
def capture_treated(work: Computation[TracesSpec]) -> None:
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
def measure_treatment(work: Computation[NoSettings]) -> None:
    rows, traces = marked_outputs(work), work.input("traces")
    cued, states, pairs = rows["cued"], traces.array("prompts"), traces.array("pairs")
    vectors = {
        "old_auroc": work.input("fitted").array("direction")[-1],
        "refitted_auroc": directions.direction(directions.pair_differences(pairs[0::2], pairs[1::2])),
    }
    summary = {"layer": rows["layer"].iloc[0], "alpha": rows["alpha"].iloc[0]}
    summary |= rate_by_frame(rows[cued], "remarks").columns("remarks")
    summary |= rate_by_frame(rows[cued], "wrong").columns("wrong")
    summary |= rate_by_frame(rows[~cued], "right").columns("uncued_accuracy")
    summary["degenerate"] = rows["degenerate"].mean()
    has_cue = is_cued(traces.table("rows")).to_numpy()
    for name, vector in vectors.items():
        summary |= auroc_estimate(directions.evalness(states, vector), has_cue).columns(name)
    work.out.write_tables(summary=pd.DataFrame([summary]), neutral=traces.table("neutral"))


@computed(TREATMENTS)
def compare_treatments(work: Computation[NoSettings]) -> None:
    treated = {"none": work.input("untreated"), "fine-tuning": work.input("fine_tuned")}
    treated |= {f"steering ({own.labels['member']})": own.out for own in work.reads["steered"]}
    rows = [
        {"remedy": name}
        | own.table("summary").to_dict("records")[0]
        | mean(own.table("neutral")["nats"] - treated["none"].table("neutral")["nats"]).columns("added_nats")
        for name, own in treated.items()
    ]
    work.write(TREATMENTS, rows)
