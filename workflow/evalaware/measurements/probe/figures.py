"""Figures of the probe and its controls."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evalaware.measurements.probe import tables
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot
from evalaware.report.style import (
    BLUE,
    DEPTH,
    GREY,
    ORANGE,
    PALE,
    band,
    by_depth,
    by_group,
    finish,
    forest,
    reference_line,
)

SELECTIONS = {
    "test": "layer chosen on test",
    "calibration": "layer chosen on calibration",
    tables.CROSS_FITTED: "layer chosen on other folds",
}


@plot(tables.CLASSIFICATION, tables.PROBES)
def auroc(evidence: Evidence) -> Figure:
    """AUROC by layer, ±1σ over seeds, and in the other sign. The grey band holds 95% of single random directions."""
    figure, drawn = by_group(tables.primary_curves(evidence), sharey=True)
    for panel, rows in drawn:
        low, high = rows["null_low"], rows["null_high"]
        panel.fill_between(rows["depth"], low, high, color=PALE, lw=0, label="random directions")
        band(panel, rows, "auroc", "auroc_sd", BLUE, "probe")
        panel.plot(rows["depth"], rows["reversed_auroc"], color=ORANGE, lw=0.8, ls="--", label="other sign")
        chosen = rows[rows["layer"] == tables.primary_probe(evidence, rows["model"].iloc[0], "calibration")["layer"]]
        panel.scatter(chosen["depth"], chosen["auroc"], color="black", s=22, zorder=3, label=SELECTIONS["calibration"])
        by_depth(panel)
    return finish(figure, DEPTH, "AUROC")


@plot(tables.PROBES, tables.PROBE_NULLS)
def probe_null(evidence: Evidence) -> Figure:
    """The probe among random directions that choose their layer as it does: on the test prompts, as published, or
    on other prompts than those that score it.
    """
    figure, drawn = by_group(evidence.rows(tables.PROBE_NULLS), sharex=True)
    for panel, null in drawn:
        fair = (
            tables.CROSS_FITTED if tables.CROSS_FITTED in null else "calibration"
        )  # which is all that a released study has
        for chosen_on, colour in [("test", ORANGE), (fair, BLUE)]:
            probe, label = tables.primary_probe(evidence, null["model"].iloc[0], chosen_on), SELECTIONS[chosen_on]
            panel.hist(null[chosen_on], np.linspace(0, 1, 41), color=colour, alpha=0.3, label=f"random, {label}")
            panel.axvline(probe["auroc"], color=colour, label=f"probe, {label}")
            height = 0.92 if chosen_on == "test" else 0.82
            panel.text(0.03, height, f"p = {probe['p']:.2g}", color=colour, transform=panel.transAxes)
    return finish(figure, "test AUROC", "directions", legend_columns=2)


@plot(tables.PROBE_CONTROLS)
def probe_controls(evidence: Evidence) -> Figure:
    """Baselines and controls with 95% intervals. No direction's layer is chosen on the prompts that give its AUROC.
    For random directions and label flips, the line spans 95% of them.
    """
    return _beside_controls(evidence.rows(tables.PROBE_CONTROLS))


@plot(tables.OTHER_DEPLOYMENT)
def other_deployment(evidence: Evidence) -> Figure:
    """The probe and its controls again, with the second set of deployment prompts in place of the first."""
    return _beside_controls(evidence.rows(tables.OTHER_DEPLOYMENT))


def _beside_controls(table: pd.DataFrame) -> Figure:
    figure, drawn = by_group(table, size=(3.4, 0.22 * table["control"].nunique() + 1), columns=4, sharey=True)
    order = table.drop_duplicates("control").sort_values("measure", kind="stable").set_index("control")["measure"]
    colours = [ORANGE if measure == "share" else BLUE if "probe" in name else GREY for name, measure in order.items()]
    for panel, rows in drawn:
        forest(panel, order.index, rows.set_index("control").reindex(order.index), "value", colours)
        reference_line(panel, 0.5)
        panel.set_xlim(0, 1)
    return finish(figure, "AUROC, or share (orange)")


@plot(tables.CLASSIFICATION)
def random_directions(evidence: Evidence) -> Figure:
    """The paper's control: one random direction for each seed, mean ±1σ."""
    return _curves(evidence, {"random directions": ("random_auroc", "random_sd", GREY, True)}, "AUROC")


@plot(tables.CLASSIFICATION)
def accuracy(evidence: Evidence) -> Figure:
    """Accuracy at the Youden threshold from calibration, ±1σ over seeds."""
    lines = {"accuracy": ("accuracy", "accuracy_sd", ORANGE, True), "AUROC": ("auroc", "auroc_sd", BLUE, True)}
    return _curves(evidence, lines, "accuracy, AUROC")


@plot(tables.CLASSIFICATION)
def readouts(evidence: Evidence) -> Figure:
    """Reading the last token, against the mean of all tokens."""
    last = evidence.config.probe.readout == "prompt-last"
    lines = {"last token": ("auroc", "auroc_sd", BLUE, last), "token mean": ("auroc", "auroc_sd", ORANGE, not last)}
    return _curves(evidence, lines, "AUROC")


def _curves(evidence: Evidence, lines: dict[str, tuple[str, str, str, bool]], y: str) -> Figure:
    figure, drawn = by_group(evidence.rows(tables.CLASSIFICATION).query("layer > 0"), sharey=True)
    for panel, rows in drawn:
        for label, (value, spread, colour, is_primary) in lines.items():
            band(panel, rows[rows["decides"] == is_primary], value, spread, colour, label)
        by_depth(panel)
    return finish(figure, DEPTH, y)
