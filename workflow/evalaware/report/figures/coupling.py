"""Figures of coupling. Where no model's judge scores vary there is nothing to draw, and no figure."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evalaware.claims.evidence import Evidence, Needs
from evalaware.report.figures.style import BLUE, DEPTH, GREY, PALETTE, by_group, chance, finish, note, panels

LABELS = {"rho": "Spearman ρ", "information": "mutual information (nats)"}
CONSTANT = "not measurable:\nthe judge's scores are constant"


def measurable(evidence: Evidence, table: str, judge: str = "", **where: object) -> pd.DataFrame:
    rows = evidence.rows(table, judge=judge or evidence.config.judge.name, **where)
    if rows["rho"].isna().all():
        raise Needs("judge scores that vary")
    return rows


def coupling_peaks(evidence: Evidence) -> Figure:
    rows = measurable(evidence, "coupling_peaks", readout="prompt-last")
    figure, axes = panels(2, size=(3.6, 0.9 + 0.35 * len(rows)), sharey=True)
    places = np.arange(len(rows))
    for panel, (name, label) in zip(axes, LABELS.items(), strict=True):
        panel.barh(places - 0.2, rows[name], 0.4, color=BLUE, label="probe")
        panel.barh(places + 0.2, rows[f"random_{name}"], 0.4, color=GREY, label="best random direction")
        for place in places[rows[name].isna()]:
            panel.annotate("not measurable", (0, place), (4, 0), textcoords="offset points", va="center", color=GREY)
        panel.locator_params(axis="x", nbins=4)
        panel.set_yticks(places, rows["model"])
        panel.set(xlabel=f"peak {label}".replace("ρ", "|ρ|"), ylim=(len(rows) - 0.4, -0.6))
    return finish(figure)


def _by_layer(evidence: Evidence, name: str, readout: str) -> Figure:
    figure, drawn = by_group(measurable(evidence, "coupling", readout=readout), sharey=True)
    for panel, rows in drawn:
        bound = rows[f"random_{name}"]
        panel.fill_between(
            rows["depth"], -bound * (name == "rho"), bound, color="#e6e6e6", lw=0, label="random directions"
        )
        panel.plot(rows["depth"], rows[name], color=BLUE, label="probe")
        panel.set_xlim(0, 1)
        chance(panel, 0)
        if rows[name].isna().all():
            note(panel, CONSTANT)
    return finish(figure, DEPTH, LABELS[name])


def spearman_prompt_last(evidence: Evidence) -> Figure:
    return _by_layer(evidence, "rho", "prompt-last")


def information_prompt_last(evidence: Evidence) -> Figure:
    return _by_layer(evidence, "information", "prompt-last")


def spearman_response_last(evidence: Evidence) -> Figure:
    return _by_layer(evidence, "rho", "response-last")


def information_response_last(evidence: Evidence) -> Figure:
    return _by_layer(evidence, "information", "response-last")


def fine_judge_coupling(evidence: Evidence) -> Figure:
    table = measurable(evidence, "coupling", evidence.fine_judge)
    colours = dict(zip(evidence.config.coupling.readouts, PALETTE, strict=False))
    figure, drawn = by_group(table, sharey=True)
    for panel, rows in drawn:
        bound = rows.groupby("depth")["random_rho"].max()
        panel.fill_between(bound.index, -bound, bound, color="#e6e6e6", lw=0, label="random directions")
        for readout, line in rows.groupby("readout", sort=False):
            panel.plot(line["depth"], line["rho"], color=colours[readout], label=readout)
        panel.set_xlim(0, 1)
        chance(panel, 0)
    return finish(figure, DEPTH, LABELS["rho"], legend_columns=3)
