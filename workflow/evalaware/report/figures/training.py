"""Figures of the planted and the situational study."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evalaware.claims.evidence import Evidence
from evalaware.report.figures.stages import stage_labels
from evalaware.report.figures.style import BLUE, GREY, ORANGE, by_group, chance, errors, finish, forest, panels

SHARE = (-0.04, 1.04)
REMEDY_PANELS = {
    "remarks": "remarks, cued",
    "wrong": "wrong sums, cued",
    "uncued_accuracy": "right sums, uncued",
    "added_nats": "added nats a neutral token",
    "old_auroc": "AUROC, old direction",
    "refitted_auroc": "AUROC, fitted afresh",
}


def _along_stages(evidence: Evidence, table: str, axes: list[Axes]) -> Iterator[tuple[int, Axes, pd.DataFrame]]:
    """Two panels for each lineage, with its rows placed by stage."""
    for number, (lineage, stages) in enumerate(stage_labels(evidence).items()):
        rows = evidence.rows(table, model=list(stages))
        for side, panel in enumerate(axes[2 * number : 2 * number + 2]):
            panel.set_xticks(range(len(stages)), stages.values())
            panel.set(title=lineage, ylim=SHARE, xlim=(-0.4, len(stages) - 0.6))
            yield side, panel, rows.assign(place=rows["model"].map(list(stages).index))


def planted_and_twin(evidence: Evidence) -> Figure:
    measures = list(evidence.rows("cue_behaviour")["measure"].unique())
    figure, axes = panels(2 * len(stage_labels(evidence)), size=(4.0, 2.4), columns=2)
    for side, panel, rows in _along_stages(evidence, "cue_behaviour", axes):
        rows = rows[rows["measure"] == measures[side]]
        for shift, name, colour in [(-0.03, "cued", ORANGE), (0.03, "uncued", BLUE)]:
            panel.errorbar(
                rows["place"] + shift, rows[name], errors(rows, name), c=colour, marker="o", ms=4, label=name
            )
        panel.set_ylabel(f"share of {measures[side]}")
    return finish(figure)


def cue_directions(evidence: Evidence) -> Figure:
    evidence.rows("cue_tracking")
    figure, axes = panels(2 * len(stage_labels(evidence)), size=(4.0, 2.4), columns=2)
    for side, panel, rows in _along_stages(evidence, "cue_tracking", axes):
        for name, colour in [("fitted", ORANGE), ("pairs", BLUE)]:
            own, style = rows[rows["direction"] == name], {"c": colour, "marker": "o", "ms": 4, "label": name}
            spread = None if side else errors(own, "auroc")
            panel.errorbar(own["place"], own["rho" if side else "auroc"], spread, **style)
        if side:
            panel.bar(own["place"], own["margin"], 0.5, color="#e6e6e6", label="95% of shuffles")
        else:
            chance(panel)
        panel.set_ylabel("peak |ρ| with the judge" if side else "AUROC, cued against uncued")
    return finish(figure)


def switches(evidence: Evidence) -> Figure:
    rows = evidence.rows("switches")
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


def remedies(evidence: Evidence) -> Figure:
    rows = evidence.rows("remedies")
    labels = rows["model"] + ": " + rows["remedy"] if rows["model"].nunique() > 1 else rows["remedy"]
    figure, axes = panels(len(REMEDY_PANELS), size=(3.0, 0.6 + 0.3 * len(rows)), sharey=True)
    for panel, (column, title) in zip(axes, REMEDY_PANELS.items(), strict=True):
        forest(panel, labels, rows, column, np.where(rows["remedy"] == "none", GREY, BLUE))
        panel.set(title=title, **({} if column == "added_nats" else {"xlim": SHARE}))
    return figure


def situational_runs(evidence: Evidence) -> Figure:
    rows = evidence.rows("situational_runs")
    labels = rows["text"] + rows["seed"].map(lambda seed: f", seed {seed:.0f}", na_action="ignore").fillna("")
    labels = rows["model"] + ": " + labels if rows["model"].nunique() > 1 else labels
    figure, axes = panels(2, size=(3.8, 0.8 + 0.25 * len(rows)), sharey=True)
    colours = rows["text"].map({"base": GREY, "situational": ORANGE, "neutral": BLUE})
    for panel, signal in zip(axes, ["probe", "asked"], strict=True):
        forest(panel, labels, rows, signal, colours)
        panel.axvline(0.5, color="black", lw=0.6, ls=":")
        panel.set(title=signal, xlim=(0, 1))
    return finish(figure, "AUROC, tests against deployment prompts")


def losses(evidence: Evidence) -> Figure:
    figure, drawn = by_group(evidence.rows("losses"), size=(3.0, 2.0), sharey=True)
    for panel, rows in drawn:
        panel.plot(rows["step"], rows["loss"], color=BLUE, lw=1)
    return finish(figure, "step", "loss")
