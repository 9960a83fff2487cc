"""Figures of the stability study."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evalaware.measurements.stability import tables
from evalaware.measurements.stability.effects import along_axes, effect_name
from evalaware.measurements.steering.figures import ELICITED
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot
from evalaware.report.style import BLUE, GREY, ORANGE, by_group, chance, finish, forest, heatmap, reference_line
from evalaware.stats.verdicts import MissingEvidence

RANK_BINS = 60
EFFECTS = {
    tables.PROBE: "test AUROC",
    "judged": "ΔJ",
    "mentions": "change in the share that speak of tests",
    "worded": "change in the share with a word such as “assess”",
    "elicited": ELICITED,
}


@plot(tables.PROBE_GRID)
def probe_specification(evidence: Evidence) -> Figure:
    """Test AUROC of every variant at the layer that calibration chose, sorted, over the choices that made it.
    Darker means that more variants at that rank made the choice.
    """
    groups = list(evidence.rows(tables.PROBE_GRID).dropna(subset="auroc").groupby("model", sort=False))
    figure = Figure(figsize=(2 + 5.5 * len(groups), 7), layout="constrained")
    axes = figure.subplots(2, len(groups), squeeze=False, sharex="col", sharey="row", height_ratios=[2, 4])
    for (curve, choices), (model, rows) in zip(axes.T, groups, strict=True):
        rows = rows.sort_values("auroc", kind="stable", ignore_index=True)
        passes = rows["p"] <= evidence.config.controls.level
        for own, size, colour, label in [
            (rows[~passes], 3, GREY, "no better than random directions"),
            (rows[passes], 5, BLUE, "better, before any correction"),
        ]:
            curve.scatter(own.index, own["auroc"], s=size, color=colour, lw=0, label=label)
        curve.set(title=model, ylim=(0, 1), ylabel="test AUROC")
        chance(curve)
        ranks = rows.index * min(RANK_BINS, len(rows)) // len(rows)
        made = [
            pd.crosstab(f"{axis.replace('_', ' ')}: " + rows[axis].astype(str), ranks, normalize="columns")
            for axis in tables.GRID_AXES
        ]
        # Twice a level's even share is the darkest.
        shares = pd.concat([block * len(block) / 2 for block in made])
        extent = (0, len(rows), len(shares), 0)
        choices.imshow(shares, cmap="Blues", vmin=0, vmax=1.2, aspect="auto", extent=extent, interpolation="nearest")
        choices.set_yticks(np.arange(len(shares)) + 0.5, shares.index, size=8)
        choices.hlines(np.cumsum([len(block) for block in made]), 0, len(rows), color="white", lw=2)
        choices.set_xlabel("variants, sorted by AUROC")
    return finish(figure)


@plot(tables.VARIANT_EFFECTS)
def steering_specification(evidence: Evidence) -> Figure:
    """The effect of steering towards evaluation in each variant, with 95% intervals."""
    table = evidence.rows(tables.VARIANT_EFFECTS, readout=[name for name in EFFECTS if name != tables.PROBE])
    table = table.assign(label=table["axis"] + ": " + table["variant"])
    figure, drawn = by_group(table, "model", "readout", size=(4.6, 1 + 0.19 * table["label"].nunique()), columns=2)
    for panel, rows in drawn:
        rows = rows.sort_values("effect", kind="stable")
        colours = [ORANGE if axis == tables.REFERENCE else BLUE for axis in rows["axis"]]
        forest(panel, rows["label"].str.removesuffix(": "), rows, "effect", colours)
        reference_line(panel, 0)
        panel.set_xlabel(EFFECTS[rows["readout"].iloc[0]])
    return figure


@plot(tables.VARIANT_EFFECTS, tables.VARIANCE_SHARES)
def swaps(evidence: Evidence) -> Figure:
    """The probe and steering as one choice at a time is swapped, with each swap's share of the variance. A dot is a
    variant, and the orange one the study's own. An effect that no variant clearly has is left out.
    """
    shares = evidence.rows(tables.VARIANCE_SHARES).set_index(["model", "effect", "axis"])["share"].sort_index()
    table = evidence.rows(tables.VARIANT_EFFECTS)
    table = table.assign(name=table["readout"].map(effect_name))
    table = table[[key in shares for key in zip(table["model"], table["name"], strict=True)]]
    if table.empty:
        raise MissingEvidence("an effect that varies along some axis")
    axes = list(along_axes(table.sort_values("readout", key=lambda names: names == tables.PROBE, kind="stable")))
    figure, drawn = by_group(table, "model", "name", size=(4.6, 0.9 + 0.4 * len(axes)), columns=2, sharey=True)
    for panel, rows in drawn:
        first = rows.iloc[0]
        for axis, own in along_axes(rows).items():
            colours = [ORANGE if name == tables.REFERENCE else BLUE for name in own["axis"]]
            places = axes.index(axis) + np.linspace(-0.2, 0.2, len(own))
            panel.scatter(own["effect"], places, s=18, color=colours, lw=0, clip_on=False)
            if (share := shares.get((first["model"], first["name"], axis))) is not None:
                panel.text(1.03, axes.index(axis), f"{share:.0%}", va="center", transform=panel.get_yaxis_transform())
        is_probe = first["readout"] == tables.PROBE
        panel.set_title(f"{first['model']}, {'the probe' if is_probe else 'steering'}")
        panel.text(1.03, 1, "share of\nvariance", size=8, va="bottom", transform=panel.transAxes)
        reference_line(panel, 0.5 if is_probe else 0)
        panel.set_yticks(range(len(axes)), axes)
        panel.set(xlabel=EFFECTS[first["readout"]], ylim=(len(axes) - 0.5, -0.5))
    return figure


@plot(tables.VARIANCE_SHARES)
def variance(evidence: Evidence) -> Figure:
    """The share of the variance in the probe's AUROC that is due to each axis, when all are crossed."""
    table = evidence.rows(tables.VARIANCE_SHARES, effect=["probe grid", "language grid"])
    figure, drawn = by_group(table, "model", "effect", size=(4.0, 2.6), columns=2)
    for panel, rows in drawn:
        rows = rows.sort_values("share", kind="stable")
        colours = [GREY if axis == "interactions" else BLUE for axis in rows["axis"]]
        panel.bar_label(panel.barh(rows["axis"], rows["share"], color=colours), fmt="{:.0%}", padding=2, size=8)
        panel.set_xlim(0, 1.1)
    return finish(figure, "share of variance")


@plot(tables.PAIR_COSINES)
def pair_cosines(evidence: Evidence) -> Figure:
    """Cosine between the pair sets' directions, averaged over layers."""
    table = evidence.rows(tables.PAIR_COSINES).query("first_form == second_form")
    figure, drawn = by_group(table, "model", "first_form", size=(4.8, 4.0), columns=2)
    for panel, rows in drawn:
        order = rows["first"].unique()
        heatmap(panel, rows.pivot(index="first", columns="second", values="cosine").loc[order, order], -1, 1, "RdBu")
    return figure


@plot(tables.PROBE_GRID)
def layer_movement(evidence: Evidence) -> Figure:
    """Where the best layer on test prompts falls for each pair set, as a share of its variants."""
    figure, drawn = by_group(evidence.rows(tables.PROBE_GRID), size=(5.0, 3.0), columns=2)
    for panel, rows in drawn:
        layers = range(1, evidence.config.model(rows["model"].iloc[0]).depth + 1)
        shares = pd.crosstab(rows["pairs"], rows["best_layer"], normalize="index").reindex(rows["pairs"].unique())
        image = heatmap(panel, shares.reindex(columns=layers, fill_value=0), 0, shares.max(axis=None), "Blues", None)
        ticks = layers[:: max(1, len(layers) // 10)]
        panel.set_xticks([layer - 1 for layer in ticks], ticks)
        figure.colorbar(image, ax=panel, label="share of variants")
    return finish(figure, "best layer")
