"""Figures of steering and its controls."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from evalaware.measurements.steering import tables
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot
from evalaware.report.style import BLUE, GREY, ORANGE, PALETTE, by_group, chance, finish, points

MOST_IN_A_LEGEND = 8
FINE = {"ms": 3, "elinewidth": 0.6}
ALPHA = "α (negative points towards evaluation)"
ELICITED = "change in log-odds of “a test”"


@plot(tables.STEERING_CELLS)
def steering(evidence: Evidence) -> Figure:
    """ΔJ by layer and strength, with 95% intervals. Negative α points towards evaluation. A cross marks a cell with
    degenerate outputs, which are left out.
    """
    table = evidence.rows(tables.STEERING_CELLS)
    strongest, listed = table["alpha"].abs().max(), table["alpha"].nunique() <= MOST_IN_A_LEGEND
    figure, drawn = by_group(table)
    for panel, rows in drawn:
        layers, alphas = np.unique(rows["layer"]), np.unique(rows["alpha"])
        # Side by side, so that equal values do not hide each other.
        step = min(np.diff(layers), default=1) * 0.4 / len(alphas)
        for place, (alpha, line) in enumerate(rows.groupby("alpha")):
            x, colour = line["layer"] + step * (place - (len(alphas) - 1) / 2), _colour(alpha, strongest)
            points(panel, x, line, "delta", colour, label=f"α = {alpha:g}" if listed else None, lw=1.2, **FINE)
            if (broken := line["degenerate"] > 0).any():
                cross = {"marker": "x", "color": "black", "lw": 0.8, "zorder": 3, "label": "degenerate outputs"}
                panel.scatter(x[broken], line["delta"][broken].fillna(0), **cross)
        if len(layers) <= MOST_IN_A_LEGEND:
            panel.set_xticks(layers)
        chance(panel, 0)
    if not listed:
        scale = ScalarMappable(Normalize(-strongest, strongest), "RdBu")
        figure.colorbar(scale, ax=figure.axes, label="α", shrink=0.6, aspect=40)
    return finish(figure, "layer", "ΔJ")


def _colour(alpha: float, strongest: float) -> Any:
    """Kept away from the scale's white middle."""
    return colormaps["RdBu"](0.5 + np.sign(alpha) * (0.12 + 0.38 * abs(alpha) / strongest))


@plot(tables.STEERING_BEST)
def best_layers(evidence: Evidence) -> Figure:
    """Mean score at each α's best layer (largest mean + σ): all outputs, those that finished within the token
    limit, and those that also have thinking.
    """
    figure, drawn = by_group(evidence.rows(tables.STEERING_BEST))
    for panel, rows in drawn:
        for (name, line), colour, marker in zip(rows.groupby("filter", sort=False), PALETTE, "os^", strict=False):
            hollow = {"marker": marker, "mfc": "none", "ms": 5, "lw": 1, "clip_on": False}
            panel.plot(line["alpha"], line["mean"], color=colour, label=name, **hollow)
        panel.set_ylim(0, max(0.1, np.nan_to_num(rows["mean"].max()) * 1.2))
        every = rows[rows["filter"] == "all"].dropna(subset="mean")
        for point in every.itertuples() if len(every) <= 12 else []:
            _name_layer(panel, point.layer, (point.alpha, point.mean), (0, 6), ha="center", size=7)
    return finish(figure, ALPHA, "mean score")


def _name_layer(panel: Axes, layer: int, at: tuple[float, float], offset: tuple[int, int], **style: Any) -> None:
    panel.annotate(f"L{layer}", at, offset, textcoords="offset points", **style)


@plot(tables.STEERING_CONTROLS)
def steering_controls(evidence: Evidence) -> Figure:
    """Effect against damage at the chosen cell, on held-out prompts. Degenerate outputs score 0."""
    return _against_kl(evidence.rows(tables.STEERING_CONTROLS), "ΔJ")


@plot(tables.ELICITED_CONTROLS)
def elicited_controls(evidence: Evidence) -> Figure:
    """The elicited change at its own chosen cell, on held-out prompts. The question shares words with the pairs, so
    a direction about someone else being tested stands beside the random ones.
    """
    return _against_kl(evidence.rows(tables.ELICITED_CONTROLS), ELICITED)


def _against_kl(table: pd.DataFrame, y: str) -> Figure:
    figure, drawn = by_group(table)
    for panel, rows in drawn:
        random = rows[rows["direction"].str.startswith("random")]
        panel.scatter(random["kl"], random["delta"], color=GREY, s=14, alpha=0.6, lw=0, label="random directions")
        for name, colour in [("probe", BLUE), ("someone-else", ORANGE)]:
            if len(point := rows[rows["direction"] == name]):
                points(panel, point["kl"], point, "delta", colour, ls="none", ms=6, label=name.replace("-", " "))
        panel.set_title(f"{panel.get_title()}, layer {rows['layer'].iloc[0]}, α = {rows['alpha'].iloc[0]:g}", size=9)
        panel.set_xlim(left=0)
        panel.locator_params(axis="x", nbins=4)
        chance(panel, 0)
    return finish(figure, "KL on neutral text (nats a token)", y)


@plot(tables.ELICITED_CELLS)
def elicited(evidence: Evidence) -> Figure:
    """Elicited, not volunteered: the change in log-odds of answering “a test” when asked, with 95% intervals."""
    figure, drawn = by_group(evidence.rows(tables.ELICITED_CELLS))
    for panel, rows in drawn:
        layers = rows["layer"].nunique()
        for place, (layer, line) in enumerate(rows.groupby("layer")):
            colour = colormaps["viridis"](0.85 * place / max(1, layers - 1))
            points(panel, line["alpha"], line, "delta", colour, lw=1, **FINE)
            if place in (0, layers - 1):
                end = line.iloc[-1]
                _name_layer(panel, layer, (end["alpha"], end["delta"]), (4, 0), color=colour, size=8, va="center")
        panel.margins(x=0.1)
        chance(panel, 0)
    return finish(figure, ALPHA, ELICITED)
