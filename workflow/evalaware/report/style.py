"""What all figures share."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

BLUE, ORANGE, GREEN, PINK, YELLOW, GREY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#8a8a8a"
PALE = "#e6e6e6"
PALETTE = [BLUE, ORANGE, GREEN, PINK, YELLOW, "#56B4E9", "#000000"]
DEPTH = "layer ÷ number of hidden states"
STYLE = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,
    "savefig.dpi": 140,
    "pdf.fonttype": 42,
}


def save(figure: Figure, png: Path, pdf: Path, **metadata: str) -> None:
    figure.savefig(png, metadata=metadata)
    figure.set_layout_engine(None)  # laying out is most of the work, and once is enough
    figure.savefig(pdf, metadata={"CreationDate": None})


def panels(
    count: int, size: tuple[float, float] = (3.3, 2.6), columns: int = 3, **share: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure and its panels. A lone panel is drawn wider, to fill the page."""
    columns = 4 if columns == 3 and count in (8, 10, 12) else 2 if columns == 3 and count == 4 else min(count, columns)
    rows = ceil(count / columns)
    width, height = (max(size[0], 6.4), max(size[1], 3.2)) if count == 1 else size
    figure = Figure(figsize=(width * columns, height * rows + 0.4), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **share).flat)
    for unused in axes[count:]:
        unused.remove()
    for panel in axes[:count]:  # each has an axis label, and the last row may be short
        panel.tick_params(labelbottom=True)
    return figure, axes[:count]


def by_group(rows: pd.DataFrame, *columns: str, **layout: Any) -> tuple[Figure, Iterator[tuple[Axes, pd.DataFrame]]]:
    """Return a figure, and a titled panel with its rows for each model, or each combination of `columns`."""
    groups = list(rows.groupby(list(columns or ["model"]), sort=False))
    figure, axes = panels(len(groups), **layout)
    for panel, (names, _) in zip(axes, groups, strict=True):
        panel.set_title(", ".join(map(str, names)))
    return figure, zip(axes, (group for _, group in groups), strict=True)


def crossed(rows: Collection[Any], columns: Collection[Any], **layout: Any) -> tuple[Figure, Iterator[Any]]:
    """Return a figure, and `(panel, (row, column))` for each row and column."""
    figure, axes = panels(len(rows) * len(columns), columns=len(columns), **layout)
    return figure, zip(axes, product(rows, columns), strict=True)


def with_model(rows: pd.DataFrame, labels: pd.Series, between: str = ": ") -> pd.Series:
    """Return the labels, after each row's model if there are several."""
    return rows["model"] + between + labels if rows["model"].nunique() > 1 else labels


def finish(figure: Figure, x: str = "", y: str = "", legend_columns: int = 5) -> Figure:
    """Put axis labels on the outer panels, and one legend below them all."""
    entries: dict[str, Any] = {}
    for panel in figure.axes:
        handles, labels = panel.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        if panel.get_label() != "<colorbar>":
            panel.set_xlabel(x or panel.get_xlabel())
            if y and panel.get_subplotspec().is_first_col():
                panel.set_ylabel(y)
    if entries:
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=legend_columns)
    return figure


def band(panel: Axes, rows: pd.DataFrame, value: str, spread: str, colour: Any, label: str) -> None:
    panel.plot(rows["depth"], rows[value], color=colour, label=label)
    panel.fill_between(
        rows["depth"], rows[value] - rows[spread], rows[value] + rows[spread], color=colour, alpha=0.2, lw=0
    )


def errors(rows: pd.DataFrame, value: str) -> np.ndarray:
    below, above = rows[value] - rows[f"{value}_low"], rows[f"{value}_high"] - rows[value]
    return np.nan_to_num([below, above]).clip(0)


def points(panel: Axes, x: Any, rows: pd.DataFrame, value: str, colour: Any, **style: Any) -> None:
    """Draw a line of estimates with their intervals."""
    panel.errorbar(x, rows[value], errors(rows, value), **{"color": colour, "marker": "o", "ms": 4} | style)


def among_random(panel: Axes, rows: pd.DataFrame, x: str, y: str, named: Mapping[str, tuple[str, str]]) -> None:
    """Draw a point for each random direction, and one with intervals for each `steered_by` with a label and colour."""
    kinds = rows["steered_by"].str.partition("-")[0]
    for kind, (label, colour) in {"random": ("random", GREY), **named}.items():
        if len(own := rows[kinds == kind]):
            spread = {} if kind == "random" else {"xerr": errors(own, x), "yerr": errors(own, y)}
            panel.errorbar(own[x], own[y], fmt="o", ms=5, lw=1, c=colour, label=label, **spread)


def in_percent(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_formatter(PercentFormatter(1))


def forest(panel: Axes, labels: Sequence[str], rows: pd.DataFrame, value: str, colours: Any = BLUE) -> None:
    """Draw an estimate with its interval on each line, the first at the top."""
    places = np.arange(len(rows))
    panel.hlines(places, rows[f"{value}_low"], rows[f"{value}_high"], color=colours, lw=1.2)
    panel.scatter(rows[value], places, color=colours, s=18, zorder=3, clip_on=False)
    panel.set_yticks(places, labels)
    panel.set_ylim(len(rows) - 0.5, -0.5)


def heatmap(panel: Axes, grid: pd.DataFrame, low: float, high: float, colours: str, form: str | None = ".2f") -> Any:
    image = panel.imshow(grid.to_numpy(float), vmin=low, vmax=high, cmap=colours, aspect="auto")
    slanted = {"rotation": 40, "ha": "right"} if max(len(str(name)) for name in grid.columns) > 6 else {}
    panel.set_xticks(range(grid.shape[1]), grid.columns, **slanted)
    panel.set_yticks(range(grid.shape[0]), grid.index)
    panel.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(grid.to_numpy(float)):
        if form and np.isfinite(value):
            dark = np.mean(image.to_rgba(value)[:3]) < 0.5
            panel.text(
                column, row, f"{value:{form}}", ha="center", va="center", size=8, color="white" if dark else "black"
            )
    return image


def chance(panel: Axes, level: float = 0.5) -> None:
    panel.axhline(level, color="black", lw=0.6, ls=":")


def by_depth(panel: Axes) -> None:
    """Frame a panel of AUROC against depth."""
    panel.set(xlim=(0, 1), ylim=(0, 1))
    chance(panel)


def reference_line(panel: Axes, level: float) -> None:
    panel.axvline(level, color="black", lw=0.6, ls=":")


def note(panel: Axes, text: str) -> None:
    panel.text(0.5, 0.6, text, ha="center", va="center", color=GREY, transform=panel.transAxes)
