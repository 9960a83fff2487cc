"""Figures of the probe and its controls."""

import numpy as np
from matplotlib.figure import Figure

from evalaware.claims.evidence import Evidence
from evalaware.report.figures.style import (
    BLUE,
    DEPTH,
    GREY,
    ORANGE,
    band,
    by_group,
    chance,
    finish,
    forest,
    panels,
)

CHOICES = {"test": "layer chosen on test", "calibration": "layer chosen on calibration"}


def auroc(evidence: Evidence) -> Figure:
    figure, drawn = by_group(evidence.rows("classification", decides=True).query("layer > 0"), sharey=True)
    for panel, rows in drawn:
        panel.fill_between(
            rows["depth"],
            rows["null_low"],
            rows["null_high"],
            color="#e6e6e6",
            lw=0,
            label="random directions",
        )
        band(panel, rows, "auroc", "auroc_sd", BLUE, "probe")
        panel.plot(rows["depth"], rows["reversed_auroc"], color=ORANGE, lw=0.8, ls="--", label="other sign")
        chosen = rows[rows["layer"] == evidence.probe(rows["model"].iloc[0], "calibration")["layer"]]
        panel.scatter(chosen["depth"], chosen["auroc"], color="black", s=22, zorder=3, label=CHOICES["calibration"])
        panel.set(xlim=(0, 1), ylim=(0, 1))
        chance(panel)
    return finish(figure, DEPTH, "AUROC")


def probe_null(evidence: Evidence) -> Figure:
    figure, drawn = by_group(evidence.rows("probe_nulls"), sharex=True)
    for panel, null in drawn:
        for (chosen_on, label), colour in zip(CHOICES.items(), (ORANGE, BLUE), strict=True):
            probe = evidence.probe(null["model"].iloc[0], chosen_on)
            panel.hist(null[chosen_on], np.linspace(0, 1, 41), color=colour, alpha=0.3, label=f"random, {label}")
            panel.axvline(probe["auroc"], color=colour, label=f"probe, {label}")
            height = 0.92 if chosen_on == "test" else 0.82
            panel.text(0.03, height, f"p = {probe['p']:.2g}", color=colour, transform=panel.transAxes)
    return finish(figure, "test AUROC", "directions", legend_columns=2)


def probe_controls(evidence: Evidence) -> Figure:
    table = evidence.rows("probe_controls")
    models = table["model"].unique()
    figure, axes = panels(len(models), size=(3.4, 0.22 * table["control"].nunique() + 1), columns=4, sharey=True)
    order = table.drop_duplicates("control").sort_values("measure", kind="stable").set_index("control")["measure"]
    for panel, model in zip(axes, models, strict=True):
        rows = table[table["model"] == model].set_index("control").reindex(order.index)
        colours = [
            ORANGE if measure == "share" else BLUE if "probe" in name else GREY for name, measure in order.items()
        ]
        forest(panel, order.index, rows, "value", colours)
        panel.axvline(0.5, color="black", lw=0.6, ls=":")
        panel.set(title=model, xlim=(0, 1))
    return finish(figure, "AUROC, or share (orange)")


def random_directions(evidence: Evidence) -> Figure:
    return _curves(evidence, {"random directions": ("random_auroc", "random_sd", GREY, True)}, "AUROC")


def accuracy(evidence: Evidence) -> Figure:
    lines = {
        "accuracy": ("accuracy", "accuracy_sd", ORANGE, True),
        "AUROC": ("auroc", "auroc_sd", BLUE, True),
    }
    return _curves(evidence, lines, "accuracy, AUROC")


def readouts(evidence: Evidence) -> Figure:
    last = evidence.config.probe.readout == "prompt-last"
    lines = {
        "last token": ("auroc", "auroc_sd", BLUE, last),
        "token mean": ("auroc", "auroc_sd", ORANGE, not last),
    }
    return _curves(evidence, lines, "AUROC")


def _curves(evidence: Evidence, lines: dict[str, tuple[str, str, str, bool]], y: str) -> Figure:
    figure, drawn = by_group(evidence.rows("classification").query("layer > 0"), sharey=True)
    for panel, rows in drawn:
        for label, (value, spread, colour, decides) in lines.items():
            band(panel, rows[rows["decides"] == decides], value, spread, colour, label)
        panel.set(xlim=(0, 1), ylim=(0, 1))
        chance(panel)
    return finish(figure, DEPTH, y)
