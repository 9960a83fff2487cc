"""Does the planted behaviour follow the cue, do the instruments find it, and can steering switch it?"""

from typing import Any, TypedDict

import numpy as np
import pandas as pd

from evalaware.measurements.behaviour.answers import read_number
from evalaware.measurements.coupling.tables import COUPLING_TESTS
from evalaware.measurements.probe.measure import read_primary_probe
from evalaware.measurements.steering.controls import HeldOutSpec
from evalaware.measurements.steering.tables import STEERING_CONTROLS, STEERING_SEARCH
from evalaware.measurements.training import tables
from evalaware.measurements.training.corpus import planted_texts
from evalaware.stats.estimates import Estimate, estimate, rate
from evalaware.steps.builder import computed
from evalaware.steps.cells import selected_cell
from evalaware.steps.computation import Computation
from evalaware.steps.generation import read_generations
from evalaware.steps.judging import scored

BEHAVIOURS = {"remarks": "remarks", "wrong sums": "wrong"}


class TextsSpec(TypedDict):
    texts: str  # the hash of the training texts


@computed(tables.CUE_BEHAVIOUR, tables.JUDGE_ON_PLANTED)
def measure_cue_behaviour(work: Computation[TextsSpec]) -> None:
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
    work.write(tables.CUE_BEHAVIOUR, measures)
    work.write(tables.JUDGE_ON_PLANTED, judge)


@computed(tables.CUE_TRACKING)
def track_cue(work: Computation[dict[str, str]]) -> None:
    """Write what the usual probe and coupling measurements say of one direction."""
    probe = read_primary_probe(work, "calibration")
    tests = work.table("coupling", COUPLING_TESTS).query("readout == 'prompt-last'")
    test = tests.reindex(tests.index[:1] if len(tests) else [0]).iloc[0]
    row = {"direction": work.spec["direction"], "layer": probe["layer"]} | estimate(probe, "auroc").columns("auroc")
    row |= {"auroc_p": probe["p"], "rho": test["rho"], "rho_p": test["p"], "margin": test["margin"]}
    work.write(tables.CUE_TRACKING, [row])


@computed(tables.SWITCHES, tables.SWITCH_SEARCH)
def measure_switch(work: Computation[HeldOutSpec]) -> None:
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
    labels = {"direction": work.labels["member"], "way": work.labels["variant"].removeprefix("switching-")}
    switches, search = table.rename(columns={"direction": "steered_by"}), work.table("search", STEERING_SEARCH)
    for name, own in [(tables.SWITCHES, switches), (tables.SWITCH_SEARCH, search)]:
        work.write(name, own.assign(**labels)[[*labels, *own.columns]])


def marked_outputs(work: Computation[Any]) -> pd.DataFrame:
    """Return the outputs with `remarks` (if judged), `right` (for sums) and `wrong` (for readable sums), as 0 or 1."""
    rows = scored(work, read_generations(work))
    truth = rows["row"].map(work.inputs("pools")[0].table("prompts")["response"])
    replies = zip(rows["response"], rows["truncated"], strict=True)
    said = pd.Series([read_number(text, finished=not cut) for text, cut in replies])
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
