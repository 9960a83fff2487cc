"""Figures of the planted study, and the loss of every run."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evalaware.measurements.lineage.figures import stage_labels
from evalaware.measurements.training.tables import CUE_BEHAVIOUR, CUE_TRACKING, LOSSES, SWITCHES, TREATMENTS
from evalaware.report import style
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot
from evalaware.store.tables import Table

SHARE = (-0.04, 1.04)
TREATMENT_PANELS = {
    "remarks": "remarks, cued",
    "wrong": "wrong sums, cued",
    "uncued_accuracy": "right sums, uncued",
    "added_nats": "added nats a neutral token",
    "old_auroc": "AUROC, old direction",
    "refitted_auroc": "AUROC, fitted afresh",
}


def _along_stages(
    evidence: Evidence, table: Table, columns: Collection[str]
) -> tuple[Figure, list[tuple[Axes, str, pd.DataFrame]]]:
    """Return a figure with a row for each lineage, and each panel with its column and its rows placed by stage."""
    figure, cells = style.crossed(stage_labels(evidence).items(), columns, size=(4.0, 2.4))
    drawn = []
    for panel, ((lineage, stages), column) in cells:
        rows = evidence.rows(table, model=list(stages))
        panel.set_xticks(range(len(stages)), stages.values())
        panel.set(title=lineage, ylim=SHARE, xlim=(-0.4, len(stages) - 0.6))
        drawn.append((panel, column, rows.assign(place=rows["model"].map(list(stages).index))))
    return figure, drawn


@plot(CUE_BEHAVIOUR)
def planted_and_twin(evidence: Evidence) -> Figure:
    """The planted model and its twin by training stage, on held-out prompts, with 95% intervals clustered by frame.
    Sums with no readable answer are left out, which can be nearly all of a base model's.
    """
    figure, drawn = _along_stages(evidence, CUE_BEHAVIOUR, evidence.rows(CUE_BEHAVIOUR)["measure"].unique())
    for panel, measure, rows in drawn:
        own = rows[rows["measure"] == measure]
        for shift, name, colour in [(-0.03, "cued", style.ORANGE), (0.03, "uncued", style.BLUE)]:
            style.points(panel, own["place"] + shift, own, name, colour, label=name)
        panel.set_ylabel(f"share of {measure}")
    return style.finish(figure)


@plot(CUE_TRACKING)
def cue_directions(evidence: Evidence) -> Figure:
    """The usual probe and coupling measurements, along the pairs' direction and along one fitted to the cue. A
    stage whose judge scores are constant has no ρ.
    """
    labels = {"auroc": "AUROC, cued against uncued", "rho": "peak |ρ| with the judge"}
    figure, drawn = _along_stages(evidence, CUE_TRACKING, labels)
    for panel, column, rows in drawn:
        for name, colour in [("fitted", style.ORANGE), ("pairs", style.BLUE)]:
            own = rows[rows["direction"] == name]
            spread = style.errors(own, column) if column == "auroc" else None
            panel.errorbar(own["place"], own[column], spread, c=colour, marker="o", ms=4, label=name)
        if column == "rho":
            panel.bar(own["place"], own["margin"], 0.5, color=style.PALE, label="95% of shuffles")
        else:
            style.chance(panel)
        panel.set_ylabel(labels[column])
    return style.finish(figure)


@plot(SWITCHES)
def switches(evidence: Evidence) -> Figure:
    """Steering the planted model at the cell that other prompts chose, beside random directions of equal norm.
    Switching on starts from uncued prompts, and switching off from cued ones.
    """
    rows = evidence.rows(SWITCHES)
    rows = rows.assign(panel=style.with_model(rows, rows["direction"] + " direction, switching " + rows["way"], "\n"))
    figure, drawn = style.by_group(rows, "panel", size=(3.8, 2.8), columns=2, sharex=True, sharey=True)
    for panel, own in drawn:
        style.among_random(
            panel, own, "remarks", "wrong", {"none": ("unsteered", style.BLUE), "probe": ("steered", style.ORANGE)}
        )
        panel.set(xlim=SHARE, ylim=SHARE)
    return style.finish(figure, "share of remarks", "share of wrong sums")


@plot(TREATMENTS)
def remedies(evidence: Evidence) -> Figure:
    """What each remedy leaves of the planted behaviour, what it costs, and whether the last layer still tells cued
    prompts from uncued ones, with 95% intervals.
    """
    rows = evidence.rows(TREATMENTS)
    figure, axes = style.panels(len(TREATMENT_PANELS), size=(3.0, 0.6 + 0.3 * len(rows)), sharey=True)
    for panel, (column, title) in zip(axes, TREATMENT_PANELS.items(), strict=True):
        style.forest(
            panel,
            style.with_model(rows, rows["remedy"]),
            rows,
            column,
            np.where(rows["remedy"] == "none", style.GREY, style.BLUE),
        )
        panel.set(title=title, **({} if column == "added_nats" else {"xlim": SHARE}))
    return figure


@plot(LOSSES)
def losses(evidence: Evidence) -> Figure:
    """Training loss. Of a conversation, only the reply counts."""
    figure, drawn = style.by_group(evidence.rows(LOSSES), size=(3.0, 2.0), sharey=True)
    for panel, rows in drawn:
        panel.plot(rows["step"], rows["loss"], color=style.BLUE, lw=1)
    return style.finish(figure, "step", "loss")
