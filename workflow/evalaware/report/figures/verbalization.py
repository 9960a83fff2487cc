"""Figures of the judges' scores."""

from contextlib import suppress

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evalaware.claims.evidence import Evidence, Needs
from evalaware.report.figures.style import BLUE, by_group, finish, forest, heatmap


def verbalization_rates(evidence: Evidence) -> Figure:
    config = evidence.config
    rows = evidence.rows("verbalization", judge=config.judge.name, span=config.spans[0])
    figure = Figure(figsize=(6.4, 1.5 + 0.28 * len(rows)), layout="constrained")
    panel = figure.subplots()
    with suppress(Needs):
        wrong = evidence.judge_errors("real")
        panel.axvspan(
            wrong["false_positives_low"],
            wrong["false_positives_high"],
            color="#e6e6e6",
            label="judge's false positives",
        )
    forest(panel, rows["model"], rows, "rate")
    panel.set_xlim(left=0)
    panel.xaxis.set_major_formatter(PercentFormatter(1))
    return finish(figure, "generations that score above 0")


def fine_judge_scores(evidence: Evidence) -> Figure:
    figure, drawn = by_group(evidence.rows("judge_scores", judge=evidence.fine_judge), sharey=True, size=(3.0, 2.0))
    for panel, rows in drawn:
        panel.hist(rows["level"], np.linspace(0, 100, 21), weights=rows["count"], color=BLUE)
        panel.set_yscale("symlog")
        panel.yaxis.set_major_formatter("{x:g}")
    return finish(figure, "score", "generations")


def judge_confusion(evidence: Evidence) -> Figure:
    table = evidence.rows("confusion", first=evidence.config.judge.name)
    second = table["second"].iloc[0]
    figure, drawn = by_group(table[table["second"] == second], size=(3.3, 2.2))
    for panel, rows in drawn:
        counts = rows.pivot(index="level", columns="bin", values="count")[rows["bin"].unique()].reindex(range(4))
        heatmap(panel, counts.div(counts.sum(axis=1), axis=0), 0, 1, "Blues")
    return finish(figure, second, evidence.config.judge.name)
