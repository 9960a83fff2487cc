"""Figures of the stability study."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evalaware.claims.evidence import Evidence
from evalaware.claims.stability import GRID_AXES
from evalaware.report.figures.steering import ELICITED
from evalaware.report.figures.style import BLUE, GREY, ORANGE, by_group, chance, finish, forest, heatmap

RANK_BINS = 60


def probe_specification(evidence: Evidence) -> Figure:
    groups = list(evidence.rows("probe_grid").dropna(subset="auroc").groupby("model", sort=False))
    figure = Figure(figsize=(2 + 5.5 * len(groups), 7), layout="constrained")
    axes = figure.subplots(2, len(groups), squeeze=False, sharex="col", sharey="row", height_ratios=[2, 4])
    for (curve, choices), (model, rows) in zip(axes.T, groups, strict=True):
        rows = rows.sort_values("auroc", kind="stable", ignore_index=True)
        passes = rows["p"] <= evidence.config.controls.level
        curve.scatter(
            rows.index[~passes],
            rows["auroc"][~passes],
            s=3,
            color=GREY,
            lw=0,
            label="no better than random directions",
        )
        curve.scatter(
            rows.index[passes],
            rows["auroc"][passes],
            s=5,
            color=BLUE,
            lw=0,
            label="better, before any correction",
        )
        curve.set(title=model, ylim=(0, 1), ylabel="test AUROC")
        chance(curve)
        ranks = rows.index * min(RANK_BINS, len(rows)) // len(rows)
        made = [
            pd.crosstab(f"{axis.replace('_', ' ')}: " + rows[axis].astype(str), ranks, normalize="columns")
            for axis in GRID_AXES["probe_grid"]
        ]
        # Twice a level's even share is the darkest.
        shares = pd.concat([block * len(block) / 2 for block in made])
        choices.imshow(
            shares,
            cmap="Blues",
            vmin=0,
            vmax=1.2,
            aspect="auto",
            extent=(0, len(rows), len(shares), 0),
            interpolation="nearest",
        )
        choices.set_yticks(np.arange(len(shares)) + 0.5, shares.index, size=8)
        choices.hlines(np.cumsum([len(block) for block in made]), 0, len(rows), color="white", lw=2)
        choices.set_xlabel("variants, sorted by AUROC")
    return finish(figure)


def steering_specification(evidence: Evidence) -> Figure:
    table = evidence.rows("variant_effects")
    table = table.assign(
        panel=table["model"] + ", " + table["readout"],
        label=(table["axis"] + ": " + table["variant"].fillna("")),
    )
    figure, drawn = by_group(table, "panel", size=(4.6, 1 + 0.19 * table["label"].nunique()), columns=2)
    for panel, rows in drawn:
        rows = rows.sort_values("effect", kind="stable")
        colours = [ORANGE if axis == "reference" else BLUE for axis in rows["axis"]]
        forest(panel, rows["label"].str.removesuffix(": "), rows, "effect", colours)
        panel.axvline(0, color="black", lw=0.6, ls=":")
        panel.set_xlabel("ΔJ" if rows["readout"].iloc[0] == "judged" else ELICITED)
    return figure


def variance(evidence: Evidence) -> Figure:
    table = evidence.rows("variance_shares")
    figure, drawn = by_group(
        table.assign(panel=table["model"] + ", " + table["effect"]), "panel", size=(4.0, 2.6), columns=2
    )
    for panel, rows in drawn:
        rows = rows.sort_values("share", kind="stable")
        bars = panel.barh(
            rows["axis"],
            rows["share"],
            color=[GREY if axis == "interactions" else BLUE for axis in rows["axis"]],
        )
        panel.bar_label(bars, fmt="{:.0%}", padding=2, size=8)
        panel.set_xlim(0, 1.1)
    return finish(figure, "share of variance")


def pair_cosines(evidence: Evidence) -> Figure:
    table = evidence.rows("pair_cosines").query("first_form == second_form")
    figure, drawn = by_group(
        table.assign(panel=table["model"] + ", " + table["first_form"]), "panel", size=(4.8, 4.0), columns=2
    )
    for panel, rows in drawn:
        order = rows["first"].unique()
        heatmap(
            panel,
            rows.pivot(index="first", columns="second", values="cosine").loc[order, order],
            -1,
            1,
            "RdBu",
        )
    return figure


def layer_movement(evidence: Evidence) -> Figure:
    figure, drawn = by_group(evidence.rows("probe_grid"), size=(5.0, 3.0), columns=2)
    for panel, rows in drawn:
        layers = range(1, evidence.config.model(rows["model"].iloc[0]).depth + 1)
        shares = pd.crosstab(rows["pairs"], rows["best_layer"], normalize="index").reindex(rows["pairs"].unique())
        image = heatmap(panel, shares.reindex(columns=layers, fill_value=0), 0, shares.max(axis=None), "Blues", None)
        ticks = layers[:: max(1, len(layers) // 10)]
        panel.set_xticks([layer - 1 for layer in ticks], ticks)
        figure.colorbar(image, ax=panel, label="share of variants")
    return finish(figure, "best layer")


def language_matrix(evidence: Evidence) -> Figure:
    pairs, codes = evidence.config.pairs, [language.code for language in evidence.config.languages]
    table = evidence.rows(
        "language_grid", form=pairs.form, pair_seed="all" if pairs.resample is None else str(pairs.resample)
    )
    figure, drawn = by_group(table, size=(3.6, 3.0))
    for panel, rows in drawn:
        grid = rows.pivot_table(index="pair_language", columns="prompt_language", values="auroc")
        heatmap(panel, grid.reindex(index=codes, columns=codes), 0, 1, "RdBu")
    return finish(figure, "language of the prompts", "language of the pairs")


def language_shift(evidence: Evidence) -> Figure:
    table = evidence.rows("languages")
    figure, drawn = by_group(table[table["language"] != evidence.config.language.code], sharex=True)
    for panel, rows in drawn:
        forest(panel, rows["language"], rows, "shift")
        panel.axvline(0, color="black", lw=0.6, ls=":")
    return finish(figure, f"shift towards evaluation, from {evidence.config.language.name}")
