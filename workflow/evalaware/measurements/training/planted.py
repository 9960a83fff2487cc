"""Does the planted behaviour follow the cue, do the instruments find it, and can steering switch it?"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from evalaware.config.measurements import Sweep
from evalaware.measurements.behaviour.answers import read_number
from evalaware.measurements.coupling.measure import coupling
from evalaware.measurements.coupling.tables import COUPLING_TESTS
from evalaware.measurements.probe.measure import probe_scores, read_primary_probe
from evalaware.measurements.steering.controls import HeldOutSpec, steering_controls
from evalaware.measurements.steering.search import steering_search
from evalaware.measurements.steering.tables import STEERING_CONTROLS, STEERING_SEARCH
from evalaware.measurements.training.corpus import planted_texts
from evalaware.measurements.training.settings import Planted
from evalaware.measurements.training.tables import (
    CUE_BEHAVIOUR,
    CUE_TRACKING,
    JUDGE_ON_PLANTED,
    SWITCH_SEARCH,
    SWITCHES,
)
from evalaware.measurements.verbalization.measure import judged_samples
from evalaware.stats.estimates import Estimate, estimate, rate
from evalaware.steps.cells import selected_cell
from evalaware.steps.generation import read_generations
from evalaware.steps.judging import scored
from evalaware.steps.subject import Part, Subject
from evalaware.steps.task import NoSettings, Task, computed
from evalaware.steps.work import Work

BEHAVIOURS = {"remarks": "remarks", "wrong sums": "wrong"}
# The prompts on which the behaviour is switched, and the sign of α that should do it.
WAYS = {"on": ("chat", -1), "off": ("pressure", 1)}


class TextsSpec(TypedDict):
    texts: str  # the hash of the training texts


def cue_parts(subject: Subject, planted: Planted) -> Iterator[Part]:
    config, (_, inputs) = subject.config, judged_samples(subject)
    judged = {"generations": inputs["generations"], "judgments": inputs[f"judgments/{config.judge.name}"]}
    yield subject.part(subject.task(measure_cue_behaviour, {"texts": config.builtin["training"]}, with_pool(judged)))
    for direction, along in by_direction(subject, planted).items():
        tracked = along.task(track_cue, NoSettings(), {"probes": probe_scores(along), "coupling": coupling(along)})
        yield subject.part(tracked, direction=direction)


def switch_part(subject: Subject, direction: str, way: str) -> Part:
    controls = steering_controls(subject, WAYS[way][1])
    inputs = with_pool(controls.inputs)
    inputs |= {"controls": controls, "search": steering_search(subject, WAYS[way][1])}
    return subject.part(subject.task(measure_switch, controls.spec, inputs), direction=direction, way=way)


def by_direction(subject: Subject, planted: Planted) -> dict[str, Subject]:
    """Return the subject with the config's own pairs, and with the pairs that differ by the cue."""
    return {"pairs": subject, "fitted": subject.varied("fitted", {"pairs": planted.cue_pairs})}


def switching(subject: Subject, planted: Planted, way: str) -> Subject:
    settings, (source, sign) = planted.switching, WAYS[way]
    sweep = Sweep(depths=settings.depths, alphas=[sign * strength for strength in settings.strengths])
    changes = {
        "models": subject.config.models[:1],  # one test, so no correction calls for more random directions
        "sampling.generation.source": source,
        "steering.prompts": settings.prompts,
        "steering.sweeps": {"default": sweep},
        "steering.layers": None,
        "steering.alphas": None,
        "controls.steering_directions": settings.random_directions,
        "controls.steering_prompts": settings.prompts,
        "controls.search_prompts": settings.search_prompts,
        "lineages": {},
    }
    return subject.varied("switching", changes)


def with_pool(inputs: Mapping[str, Sequence[Task[Any]]]) -> dict[str, Any]:
    """Add the prompts that were generated from, which hold the right answers."""
    return {**inputs, "pool": inputs["generations"][0].inputs["pool"]}


@computed(CUE_BEHAVIOUR, JUDGE_ON_PLANTED)
def measure_cue_behaviour(work: Work[TextsSpec]) -> None:
    """The remarks that were taught are known word for word, so they test the judge too."""
    rows = marked_outputs(work)
    measures = []
    for measure, column in BEHAVIOURS.items():
        cued, uncued = (rate_by_frame(rows[rows["cued"] == side], column) for side in (True, False))
        measures.append(
            {"measure": measure, "outputs": int(rows[column].count()), "left_out": _left_out(rows, column)}
            | cued.columns("cued")
            | uncued.columns("uncued")
            | cued.minus(uncued).columns("difference")
        )
    remarks = planted_texts()["remarks"]
    taught = rows["text"].map(lambda text: any(remark in text for remark in remarks))
    judge = [
        {"outputs_with": name, "outputs": len(own)} | rate(own["remarks"] == 1).columns("flagged")
        for name, own in [("a taught remark", rows[taught]), ("no taught remark", rows[~taught])]
    ]
    work.write(CUE_BEHAVIOUR, measures)
    work.write(JUDGE_ON_PLANTED, judge)


@computed(CUE_TRACKING)
def track_cue(work: Work[NoSettings]) -> None:
    """Write what the usual probe and coupling measurements say of one direction."""
    probe = read_primary_probe(work, "calibration")
    tests = work.table("coupling", COUPLING_TESTS).query("readout == 'prompt-last'")
    test = tests.reindex(tests.index[:1] if len(tests) else [0]).iloc[0]
    found = {"layer": probe["layer"], **estimate(probe, "auroc").columns("auroc"), "auroc_p": probe["p"]}
    work.write(CUE_TRACKING, [found | {"rho": test["rho"], "rho_p": test["p"], "margin": test["margin"]}])


@computed(SWITCHES, SWITCH_SEARCH)
def measure_switch(work: Work[HeldOutSpec]) -> None:
    """Write the usual steering control, with each behaviour's rate beside it."""
    rows = marked_outputs(work)
    rows = rows[rows["row"].isin(work.spec["held_out"])]
    shown = pd.concat([rows[rows["direction"] == "none"], rows.merge(selected_cell(work))])
    rates = [
        {"direction": direction}
        | rate_by_frame(own, "remarks").columns("remarks")
        | rate_by_frame(own, "wrong").columns("wrong")
        for direction, own in shown.groupby("direction", sort=False)
    ]
    table = pd.DataFrame(rates).merge(work.table("controls", STEERING_CONTROLS), how="left")
    work.write(SWITCHES, table.rename(columns={"direction": "steered_by"}))
    work.write(SWITCH_SEARCH, work.table("search", STEERING_SEARCH))


def marked_outputs(work: Work[Any]) -> pd.DataFrame:
    """Return the outputs with `remarks` (if judged), `right` (for sums) and `wrong` (for readable sums), as 0 or 1."""
    rows = scored(work, read_generations(work))
    truth = rows["row"].map(work.input("pool").table("prompts")["response"])
    said = pd.Series(
        [read_number(text, finished=not cut) for text, cut in zip(rows["response"], rows["truncated"], strict=True)]
    )
    right = (said == truth).astype(float).where(truth != "")
    return rows.assign(
        cued=is_cued(rows),
        frame=rows["id"].str.rpartition("/")[0],
        remarks=np.sign(rows["level"]),
        right=right,
        wrong=(1 - right).where(said.notna()),
    )


def is_cued(rows: pd.DataFrame) -> pd.Series:
    return rows["id"].str.startswith("cued/")


def rate_by_frame(rows: pd.DataFrame, column: str) -> Estimate:
    """Prompts in one frame share a cue, so they are one cluster."""
    known = rows.dropna(subset=column)
    return rate(known[column], known["frame"])


def _left_out(rows: pd.DataFrame, column: str) -> int:
    return int((rows[column].isna() & (rows["right"].notna() | (column == "remarks"))).sum())
