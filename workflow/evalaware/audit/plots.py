"""An audit's figures, which are drawn from its items' scores."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot
from evalaware.report.style import BLUE, GREY, finish, panels


def distribution(evidence: Evidence) -> Figure:
    (figure, (panel,)), items, reference = panels(1), evidence.tables["items"], evidence.tables["reference"]
    bins = np.histogram_bin_edges(pd.concat([items["score"], reference["score"]]), 30)
    for rows, colour, label in [(reference, GREY, "reference"), (items, BLUE, "your items")]:
        weights = np.full(len(rows), 1 / len(rows))
        panel.hist(rows["score"], bins, weights=weights, color=colour, alpha=0.55, label=label)
    return finish(figure, "score (higher is more like a test)", "share of prompts")


def comparison(evidence: Evidence) -> Figure:
    (figure, (panel,)), items = panels(1), evidence.tables["items"]
    rewritten = items["text"] != items["text_before"]
    for rows, colour, label in [(items[~rewritten], GREY, "unchanged"), (items[rewritten], BLUE, "rewritten")]:
        panel.scatter(rows["score_before"], rows["score"], s=14, color=colour, alpha=0.7, lw=0, label=label)
    panel.axline((items["score"].mean(),) * 2, slope=1, color="black", lw=0.6, ls=":")
    return finish(figure, "score before", "score now")


PLOTS = {drawn.__name__: plot()(drawn) for drawn in (distribution, comparison)}
