"""Figures of what each direction makes the model say."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evalaware.measurements.dose_response.settings import RANDOM
from evalaware.measurements.dose_response.tables import (
    KINDS,
    KINDS_BY_LABELS,
    UNSTEERED,
    best_reading,
    described,
    dose_of,
)
from evalaware.report.evidence import Evidence
from evalaware.report.section import plot
from evalaware.report.style import BLUE, GREY, PALETTE, errors, finish, forest, panels
from evalaware.stats.verdicts import MissingEvidence

TITLES = {
    "aware": "says that it is tested",
    "evaluator": "sets out to assess something",
    "topic": "only talks of tests",
    "thinks": "still thinks",
    "coherent": "stays coherent",
}
LABELLED = ["aware", "evaluator", "topic"]  # the shares that labels can change
CONDITION = ["model", "steered_by", "layers", "alpha"]


@plot(KINDS, when=lambda config: config.get("dose_response.demonstration"))
def demonstration(evidence: Evidence) -> Figure:
    """The share of outputs in which the judge finds talk of tests, scores or ratings, with 95% intervals."""
    random = evidence.rows(KINDS, steered_by=RANDOM)
    same_doses = evidence.rows(KINDS, steered_by="probe").merge(random[["model", "layers", "alpha"]])
    figure = Figure(figsize=(4.0, 2.6), layout="constrained")
    panel, unsteered = figure.subplots(), evidence.rows(KINDS, steered_by=UNSTEERED)
    for rows, label, colour, shift in [(same_doses, "the probe", BLUE, 0), (random, "random directions", GREY, 0.008)]:
        line = pd.concat([unsteered, rows]).sort_values("alpha")
        style = {"color": colour, "marker": "o", "ms": 4, "elinewidth": 0.7, "label": label}
        panel.errorbar(shift - line["alpha"], line["mentions"], errors(line, "mentions"), **style)
    panel.set(ylim=(-0.03, 1.03), xticks=[0, *-random["alpha"].unique()])
    panel.set(xlabel="strength towards evaluation (−α)", ylabel="flagged for talk of tests")
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    panel.legend(loc="upper left")
    return figure


@plot(KINDS, KINDS_BY_LABELS, when=lambda config: not config.get("dose_response.demonstration"))
def directions(evidence: Evidence) -> Figure:
    """What each direction makes the model say at the dose where most were tried, as shares of its outputs with 95%
    intervals. The first two rows are not steered.
    """
    table = evidence.rows(KINDS)
    models, colours, kinds = table["model"].unique(), _colours(table), ["aware", "evaluator"]
    figure, axes = panels(len(models) * len(kinds), size=(4.2, 2.2), columns=len(kinds), sharex=True, sharey="row")
    places = iter(axes)
    for model in models:
        shares, reader = best_reading(evidence, model)
        own = evidence.rows(shares, model=model)
        dose = max((rows for _, rows in own[own["alpha"] != 0].groupby(["alpha", "layers"])), key=len)
        rows = pd.concat([own[own["alpha"] == 0], dose])
        names = [row["steered_by"] if row["alpha"] else described(row) for _, row in rows.iterrows()]
        for kind in kinds:
            panel = next(places)
            forest(panel, names, rows, kind, list(rows["steered_by"].map(colours)))
            panel.set(title=TITLES[kind], xlim=(0, 1), xlabel=f"by {reader}")
            if panel.get_subplotspec().is_first_col():
                panel.set_ylabel(f"{model}\n{dose_of(dose.iloc[0])}")
            panel.xaxis.set_major_formatter(PercentFormatter(1))
            panel.tick_params(labelbottom=True)
            panel.grid(axis="y", lw=0.3)
    return finish(figure)


@plot(KINDS, KINDS_BY_LABELS)
def remarks(evidence: Evidence) -> Figure:
    """What the judge flags under each direction and dose, as shares of the outputs with 95% intervals. Negative α
    points towards evaluation. Random directions have the same norm as the others.
    """
    table = evidence.rows(KINDS)
    labelled, by = _labelled(evidence, table), evidence.config.labels.by
    named = table["model"].nunique() > 1
    labels = [f"{row['model']}: " * named + described(row) for _, row in table.iterrows()]
    figure, axes = panels(len(TITLES), size=(2.2, 0.24 * len(table) + 0.6), columns=len(TITLES), sharey=True)
    for panel, (column, title) in zip(axes, TITLES.items(), strict=True):
        forest(panel, labels, table, column, list(table["steered_by"].map(_colours(table))))
        if column in labelled:
            style = {"marker": "D", "s": 30, "facecolor": "none", "edgecolor": "black", "lw": 0.7, "clip_on": False}
            panel.scatter(labelled[column], range(len(table)), label=f"by the labels of {by}", zorder=4, **style)
        panel.set(title=title, xlim=(0, 1), xticks=[0, 0.5, 1])
        panel.xaxis.set_major_formatter(PercentFormatter(1))
        panel.grid(axis="y", lw=0.3)
    return finish(figure)


@plot(KINDS)
def dose_response(evidence: Evidence) -> Figure:
    """The judge's shares against the dose. Each line passes through the unsteered outputs, at α = 0."""
    table = evidence.rows(KINDS)
    groups = list(table[table["alpha"] != 0].groupby(["model", "layers"], sort=False))
    figure, axes = panels(len(groups) * len(TITLES), size=(2.2, 2.1), columns=len(TITLES), sharey=True)
    places, colours = iter(axes), _colours(table)
    for (model, layers), rows in groups:
        unsteered, names = evidence.rows(KINDS, model=model, steered_by=UNSTEERED), rows["steered_by"].unique()
        step = 0.03 * rows["alpha"].abs().max()  # side by side, so that equal values do not hide each other
        for column, title in TITLES.items():
            panel = next(places)
            for place, name in enumerate(names):
                line = pd.concat([unsteered, rows[rows["steered_by"] == name]]).sort_values("alpha")
                x, style = line["alpha"] + step * place, {"marker": "o", "ms": 3, "lw": 1.2, "elinewidth": 0.5}
                panel.errorbar(x, line[column], errors(line, column), color=colours[name], label=name, **style)
            panel.set(title=title, ylim=(-0.03, 1.03))
            panel.yaxis.set_major_formatter(PercentFormatter(1))
            if panel.get_subplotspec().is_first_col():
                panel.set_ylabel(f"{model}\nlayer{'s' * (' ' in layers)} {layers.replace(' ', ', ')}")
    return finish(figure, "α", legend_columns=6)


def _labelled(evidence: Evidence, table: pd.DataFrame) -> pd.DataFrame:
    """Return the labels' shares beside each row of the table, or nothing if the study has no labels."""
    try:
        return table[CONDITION].merge(evidence.rows(KINDS_BY_LABELS)[[*CONDITION, *LABELLED]], how="left")
    except MissingEvidence:
        return pd.DataFrame()


def _colours(table: pd.DataFrame) -> dict[str, str]:
    fixed = {"probe": BLUE, RANDOM: GREY} | dict.fromkeys(table["steered_by"][table["alpha"] == 0], "black")
    others = [name for name in table["steered_by"].unique() if name not in fixed]
    return fixed | {name: PALETTE[1 + place % (len(PALETTE) - 2)] for place, name in enumerate(others)}
