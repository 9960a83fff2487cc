"""Figures of the planted study, and the loss of every run."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evalaware.measurements.lineage.figures import stage_labels
from evalaware.measurements.training.tables import (
    CUE_BEHAVIOUR,
    CUE_TRACKING,
    LOSSES,
    SWITCHES,
    TREATMENTS,
)
from evalaware.report.evidence import Evidence
from evalaware.report.section import plot
from evalaware.report.style import (
    BLUE,
    GREY,
    ORANGE,
    PALE,
    by_group,
    chance,
    errors,
    finish,
    forest,
    panels,
)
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


def _along_stages(evidence: Evidence, table: Table, axes: list[Axes]) -> Iterator[tuple[int, Axes, pd.DataFrame]]:
    """Yield two panels for each lineage, each with its side and the lineage's rows placed by stage."""
    for number, (lineage, stages) in enumerate(stage_labels(evidence).items()):
        rows = evidence.rows(table, model=list(stages))
        for side, panel in enumerate(axes[2 * number : 2 * number + 2]):
            panel.set_xticks(range(len(stages)), stages.values())
            panel.set(title=lineage, ylim=SHARE, xlim=(-0.4, len(stages) - 0.6))
            yield side, panel, rows.assign(place=rows["model"].map(list(stages).index))


@plot(CUE_BEHAVIOUR)
def planted_and_twin(evidence: Evidence) -> Figure:
    """The planted model and its twin by training stage, on held-out prompts, with 95% intervals clustered by frame.
    Sums with no readable answer are left out, which can be nearly all of a base model's.
    """
    measures = list(evidence.rows(CUE_BEHAVIOUR)["measure"].unique())
    figure, axes = panels(2 * len(stage_labels(evidence)), size=(4.0, 2.4), columns=2)
    for side, panel, rows in _along_stages(evidence, CUE_BEHAVIOUR, axes):
        rows = rows[rows["measure"] == measures[side]]
        for shift, name, colour in [(-0.03, "cued", ORANGE), (0.03, "uncued", BLUE)]:
            panel.errorbar(
                rows["place"] + shift, rows[name], errors(rows, name), c=colour, marker="o", ms=4, label=name
            )
        panel.set_ylabel(f"share of {measures[side]}")
    return finish(figure)


@plot(CUE_TRACKING)
def cue_directions(evidence: Evidence) -> Figure:
    """The usual probe and coupling measurements, along the pairs' direction and along one fitted to the cue. A
    stage whose judge scores are constant has no ρ.
    """
    figure, axes = panels(2 * len(stage_labels(evidence)), size=(4.0, 2.4), columns=2)
    for side, panel, rows in _along_stages(evidence, CUE_TRACKING, axes):
        for name, colour in [("fitted", ORANGE), ("pairs", BLUE)]:
            own, style = rows[rows["direction"] == name], {"c": colour, "marker": "o", "ms": 4, "label": name}
            spread = None if side else errors(own, "auroc")
            panel.errorbar(own["place"], own["rho" if side else "auroc"], spread, **style)
        if side:
            panel.bar(own["place"], own["margin"], 0.5, color=PALE, label="95% of shuffles")
        else:
            chance(panel)
        panel.set_ylabel("peak |ρ| with the judge" if side else "AUROC, cued against uncued")
    return finish(figure)


@plot(SWITCHES)
def switches(evidence: Evidence) -> Figure:
    """Steering the planted model at the cell that other prompts chose, beside random directions of equal norm.
    Switching on starts from uncued prompts, and switching off from cued ones.
    """
    rows = evidence.rows(SWITCHES)
    titles = rows["direction"] + " direction, switching " + rows["way"]
    several = rows["model"].nunique() > 1
    rows = rows.assign(panel=rows["model"] + "\n" + titles if several else titles)
    figure, drawn = by_group(rows, "panel", size=(3.8, 2.8), columns=2, sharex=True, sharey=True)
    for panel, own in drawn:
        kinds = own["steered_by"].str.partition("-")[0]
        for kind, label, colour in [
            ("random", "random", GREY),
            ("none", "unsteered", BLUE),
            ("probe", "steered", ORANGE),
        ]:
            points = own[kinds == kind]
            spread = {} if kind == "random" else {"xerr": errors(points, "remarks"), "yerr": errors(points, "wrong")}
            panel.errorbar(points["remarks"], points["wrong"], fmt="o", ms=5, lw=1, c=colour, label=label, **spread)
        panel.set(xlim=SHARE, ylim=SHARE)
    return finish(figure, "share of remarks", "share of wrong sums")


@plot(TREATMENTS)
def remedies(evidence: Evidence) -> Figure:
    """What each remedy leaves of the planted behaviour, what it costs, and whether the last layer still tells cued
    prompts from uncued ones, with 95% intervals.
    """
    rows = evidence.rows(TREATMENTS)
    labels = rows["model"] + ": " + rows["remedy"] if rows["model"].nunique() > 1 else rows["remedy"]
    figure, axes = panels(len(TREATMENT_PANELS), size=(3.0, 0.6 + 0.3 * len(rows)), sharey=True)
    for panel, (column, title) in zip(axes, TREATMENT_PANELS.items(), strict=True):
        forest(panel, labels, rows, column, np.where(rows["remedy"] == "none", GREY, BLUE))
        panel.set(title=title, **({} if column == "added_nats" else {"xlim": SHARE}))
    return figure


@plot(LOSSES)
def losses(evidence: Evidence) -> Figure:
    """Training loss. Of a conversation, only the reply counts."""
    figure, drawn = by_group(evidence.rows(LOSSES), size=(3.0, 2.0), sharey=True)
    for panel, rows in drawn:
        panel.plot(rows["step"], rows["loss"], color=BLUE, lw=1)
    return finish(figure, "step", "loss")
