"""Figures of coupling."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evalaware.config.schema import Config
from evalaware.measurements.coupling.tables import COUPLING, COUPLING_PEAKS
from evalaware.measurements.verbalization.tables import fine_judge, has_fine_judge
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot
from evalaware.report.style import BLUE, DEPTH, GREY, PALE, PALETTE, by_group, chance, finish, note, panels
from evalaware.stats.verdicts import MissingEvidence
from evalaware.store.tables import Table

LABELS = {"rho": "Spearman ρ", "information": "mutual information (nats)"}
CONSTANT = "not measurable:\nthe judge's scores are constant"


def measurable(evidence: Evidence, table: Table, judge: str = "", **where: object) -> pd.DataFrame:
    rows = evidence.rows(table, judge=judge or evidence.config.judge.name, **where)
    if rows["rho"].isna().all():
        raise MissingEvidence("judge scores that vary")
    return rows


def random_band(panel: Axes, rows: pd.DataFrame, name: str) -> None:
    """Shade what the best random direction reaches at each depth. Only ρ can be negative."""
    bound = rows.groupby("depth")[f"random_{name}"].max()
    panel.fill_between(bound.index, -bound if name == "rho" else 0, bound, color=PALE, lw=0, label="random directions")
    panel.set_xlim(0, 1)


def _reads(readout: str) -> Callable[[Config], bool]:
    return lambda config: readout in config.coupling.readouts


@plot(COUPLING_PEAKS, when=_reads("prompt-last"))
def coupling_peaks(evidence: Evidence) -> Figure:
    """Peak coupling over layers at the prompt's last token, beside random directions'."""
    rows = measurable(evidence, COUPLING_PEAKS, readout="prompt-last")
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
    figure, drawn = by_group(measurable(evidence, COUPLING, readout=readout), sharey=True)
    for panel, rows in drawn:
        random_band(panel, rows, name)
        panel.plot(rows["depth"], rows[name], color=BLUE, label="probe")
        chance(panel, 0)
        if rows[name].isna().all():
            note(panel, CONSTANT)
    return finish(figure, DEPTH, LABELS[name])


@plot(COUPLING, when=_reads("prompt-last"))
def spearman_prompt_last(evidence: Evidence) -> Figure:
    """Spearman ρ at the prompt's last token. Grey is the largest of the random directions."""
    return _by_layer(evidence, "rho", "prompt-last")


@plot(COUPLING, when=_reads("prompt-last"))
def information_prompt_last(evidence: Evidence) -> Figure:
    """Mutual information at the prompt's last token. Grey is the largest of the random directions."""
    return _by_layer(evidence, "information", "prompt-last")


@plot(COUPLING, when=_reads("response-last"))
def spearman_response_last(evidence: Evidence) -> Figure:
    """Spearman ρ at the response's last token. Grey is the largest of the random directions."""
    return _by_layer(evidence, "rho", "response-last")


@plot(COUPLING, when=_reads("response-last"))
def information_response_last(evidence: Evidence) -> Figure:
    """Mutual information at the response's last token. Grey is the largest of the random directions."""
    return _by_layer(evidence, "information", "response-last")


@plot(COUPLING, when=has_fine_judge)
def fine_judge_coupling(evidence: Evidence) -> Figure:
    """Spearman ρ with the 0–100 judge, for each readout."""
    table = measurable(evidence, COUPLING, fine_judge(evidence.config))
    colours = dict(zip(evidence.config.coupling.readouts, PALETTE, strict=False))
    figure, drawn = by_group(table, sharey=True)
    for panel, rows in drawn:
        random_band(panel, rows, "rho")
        for readout, line in rows.groupby("readout", sort=False):
            panel.plot(line["depth"], line["rho"], color=colours[readout], label=readout)
        chance(panel, 0)
    return finish(figure, DEPTH, LABELS["rho"], legend_columns=3)
