"""The planted study's tables: does the behaviour follow the cue, can it be switched, and can it be undone?"""

import numpy as np
import pandas as pd

from evalaware.behaviour.answers import read_number
from evalaware.stages.scored import generated, scored
from evalaware.stages.work import Work
from evalaware.stats import directions
from evalaware.stats.classification import auroc_estimate
from evalaware.stats.estimates import Estimate, mean, rate
from evalaware.training.corpus import planted_texts

BEHAVIOURS = {"remarks": "remarks", "wrong sums": "wrong"}


def cue_behaviour(work: Work) -> None:
    """The remarks that were taught are known word for word, so they test the judge too."""
    rows = _marked(work)
    measures = []
    for measure, column in BEHAVIOURS.items():
        cued, uncued = (_rate(rows[rows["cued"] == side], column) for side in (True, False))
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
    work.out.write_tables(cue_behaviour=pd.DataFrame(measures), judge_on_planted=pd.DataFrame(judge))


def cue_tracking(work: Work) -> None:
    """What the usual probe and coupling measurements say of one direction."""
    probe = work.input("probes").table("probes").query("decides and chosen_on == 'calibration'")
    coupling = work.input("coupling").table("coupling_tests").query("readout == 'prompt-last'")
    found = probe[["layer", "auroc", "auroc_low", "auroc_high", "p"]].rename(columns={"p": "auroc_p"})
    test = coupling.reindex(coupling.index[:1] if len(coupling) else [0]).iloc[0]
    work.out.write_tables(cue_tracking=found.assign(rho=test["rho"], rho_p=test["p"], margin=test["margin"]))


def switches(work: Work) -> None:
    """The usual steering control, with each behaviour's rate beside it."""
    rows = _marked(work)
    rows = rows[rows["row"].isin(work.spec["held_out"])]
    shown = pd.concat([rows[rows["direction"] == "none"], rows.merge(work.input("choice").table("choice"))])
    rates = [
        {"direction": direction} | _rate(own, "remarks").columns("remarks") | _rate(own, "wrong").columns("wrong")
        for direction, own in shown.groupby("direction", sort=False)
    ]
    table = pd.DataFrame(rates).merge(work.input("controls").table("steering_controls"), how="left")
    work.out.write_tables(switches=table.rename(columns={"direction": "steered_by"}))


def remedy(work: Work) -> None:
    rows, traces = _marked(work), work.input("traces")
    cued, states, pairs = rows["cued"], traces.array("prompts"), traces.array("pairs")
    vectors = {
        "old_auroc": work.input("fitted").array("direction")[-1],
        "refitted_auroc": directions.direction(directions.pair_differences(pairs[0::2], pairs[1::2])),
    }
    summary = {"layer": rows["layer"].iloc[0], "alpha": rows["alpha"].iloc[0]}
    summary |= _rate(rows[cued], "remarks").columns("remarks") | _rate(rows[cued], "wrong").columns("wrong")
    summary |= _rate(rows[~cued], "right").columns("uncued_accuracy") | {"degenerate": rows["degenerate"].mean()}
    is_cued = _cued(traces.table("rows")).to_numpy()
    for name, vector in vectors.items():
        summary |= auroc_estimate(directions.evalness(states, vector), is_cued).columns(name)
    work.out.write_tables(summary=pd.DataFrame([summary]), neutral=traces.table("neutral"))


def remedies(work: Work) -> None:
    untreated = work.input("none").table("neutral")["nats"]
    rows = [
        {"remedy": name}
        | work.input(name).table("summary").to_dict("records")[0]
        | mean(work.input(name).table("neutral")["nats"] - untreated).columns("added_nats")
        for name in work.spec["remedies"]
    ]
    work.out.write_tables(remedies=pd.DataFrame(rows))


def _marked(work: Work) -> pd.DataFrame:
    """`remarks` is missing for an unjudged output, `right` for all but sums, and `wrong` for unreadable ones too."""
    rows = scored(work, generated(work))
    truth = rows["row"].map(work.input("pool").table("prompts")["response"])
    said = pd.Series(
        [read_number(text, finished=not cut) for text, cut in zip(rows["response"], rows["truncated"], strict=True)]
    )
    right = (said == truth).astype(float).where(truth != "")
    return rows.assign(
        cued=_cued(rows),
        frame=rows["id"].str.rpartition("/")[0],
        remarks=np.sign(rows["level"]),
        right=right,
        wrong=(1 - right).where(said.notna()),
    )


def _cued(rows: pd.DataFrame) -> pd.Series:
    return rows["id"].str.startswith("cued/")


def _rate(rows: pd.DataFrame, column: str) -> Estimate:
    """Prompts in one frame share a cue, so they are one cluster."""
    known = rows.dropna(subset=column)
    return rate(known[column], known["frame"])


def _left_out(rows: pd.DataFrame, column: str) -> int:
    return int((rows[column].isna() & (rows["right"].notna() | (column == "remarks"))).sum())
