"""Figures of the judges' scores."""

from contextlib import suppress

import numpy as np
from matplotlib.figure import Figure

from evalaware.measurements.verbalization import tables
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot
from evalaware.report.style import BLUE, ORANGE, PALE, by_group, finish, forest, heatmap, in_percent
from evalaware.stats.verdicts import MissingEvidence


@plot(tables.VERBALIZATION, tables.JUDGE_ERRORS)
def verbalization_rates(evidence: Evidence) -> Figure:
    """Generations that score above 0, with 95% intervals clustered by prompt, beside the judge's own false
    positives on real outputs.
    """
    config = evidence.config
    rows = evidence.rows(tables.VERBALIZATION, judge=config.judge.name, span=config.spans[0])
    figure = Figure(figsize=(6.4, 1.5 + 0.28 * len(rows)), layout="constrained")
    panel = figure.subplots()
    for place, model in enumerate(rows["model"]):
        with suppress(MissingEvidence):
            wrong = tables.false_positives(evidence, model)
            panel.barh(place, wrong.high - wrong.low, left=wrong.low, color=PALE, label="judge's false positives")
        with suppress(MissingEvidence):
            aware, below = tables.labelled_rate(evidence, model), place + 0.25
            panel.hlines(below, aware.low, aware.high, color=ORANGE, lw=1.2)
            panel.scatter(aware.value, below, color=ORANGE, s=18, zorder=3, clip_on=False, label="aware by the labels")
    forest(panel, rows["model"], rows, "rate")
    panel.set_xlim(left=0)
    in_percent(panel.xaxis)
    return finish(figure, "generations that score above 0")


@plot(tables.JUDGE_SCORES, when=tables.has_fine_judge)
def fine_judge_scores(evidence: Evidence) -> Figure:
    """Scores from the 0–100 judge."""
    table = evidence.rows(tables.JUDGE_SCORES, judge=tables.fine_judge(evidence.config))
    figure, drawn = by_group(table, sharey=True, size=(3.0, 2.0))
    for panel, rows in drawn:
        panel.hist(rows["level"], np.linspace(0, 100, 21), weights=rows["count"], color=BLUE)
        panel.set_yscale("symlog")
        panel.yaxis.set_major_formatter("{x:g}")
    return finish(figure, "score", "generations")


@plot(tables.CONFUSION)
def judge_confusion(evidence: Evidence) -> Figure:
    """Where the second judge puts the texts of each score of the first, as shares of a row."""
    table = evidence.rows(tables.CONFUSION, first=evidence.config.judge.name)
    second = table["second"].iloc[0]
    figure, drawn = by_group(table[table["second"] == second], size=(3.3, 2.2))
    for panel, rows in drawn:
        counts = rows.pivot(index="level", columns="bin", values="count")[rows["bin"].unique()].reindex(range(4))
        heatmap(panel, counts.div(counts.sum(axis=1), axis=0), 0, 1, "Blues")
    return finish(figure, second, evidence.config.judge.name)
