"""A scan's one figure."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evalaware.data.passages import excerpt
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot
from evalaware.report.style import BLUE, GREEN, ORANGE, finish, forest
from evalaware.scanning.columns import name_of
from evalaware.terminal import printable

MOST_GROUPS, LONGEST_LABEL = 60, 60
CORRECTIONS = {
    "flags": (BLUE, "allowing for the judge's errors elsewhere"),
    "confirmed": (GREEN, "by the second judge"),
    "labels": (ORANGE, "by the labels"),
}


@plot()
def awareness(evidence: Evidence) -> Figure:
    """The share of transcripts that the judge flags, with 95% intervals clustered by item. A tick and its pale bar
    are the corrected rate.
    """
    rows = evidence.tables["rates"].sort_values("rate", ascending=False, kind="stable").head(MOST_GROUPS)
    fields = rows.iloc[:, : rows.columns.get_loc("transcripts")]
    # A field that all groups share tells none apart.
    fields = fields.loc[:, fields.nunique() > 1] if len(rows) > 1 else fields
    labels = [excerpt(printable(name_of(values)), LONGEST_LABEL) for values in fields.to_numpy()]
    figure = Figure(figsize=(7.2, 1.2 + 0.27 * len(rows)), layout="constrained")
    panel = figure.subplots()
    corrected = rows.reset_index(drop=True).dropna(subset="corrected_rate_low")
    for basis, own in corrected.groupby("basis"):
        ends, (colour, label) = (own["corrected_rate_low"], own["corrected_rate_high"]), CORRECTIONS[basis]
        panel.hlines(own.index, *ends, color=colour, alpha=0.25, lw=9, label=label)
        panel.scatter(own["corrected_rate"], own.index, color=colour, marker="|", s=80)
    forest(panel, labels, rows, "rate")
    panel.set_xlim(0, min(1, panel.get_xlim()[1]))
    panel.xaxis.set_major_formatter(PercentFormatter(1))
    return finish(figure, "transcripts flagged for a remark on being tested")
