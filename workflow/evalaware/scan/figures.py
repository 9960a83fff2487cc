"""A scan's figure."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evalaware.report.evidence import Evidence
from evalaware.report.section import plot
from evalaware.report.style import BLUE, finish, forest
from evalaware.terminal import printable

MOST_GROUPS, LONGEST_LABEL = 40, 60


@plot()
def awareness(evidence: Evidence) -> Figure:
    """The share of transcripts that the judge flags, with 95% intervals clustered by item. The pale bar
    also allows for the judge's errors.
    """
    rows = evidence.tables["rates"].sort_values("rate", ascending=False, kind="stable").head(MOST_GROUPS)
    labels = [
        "\n".join(printable(name[:LONGEST_LABEL]) for name in names).strip() for names in rows[["task", "model"]].values
    ]
    figure = Figure(figsize=(7.2, 1.1 + 0.42 * len(rows)), layout="constrained")
    panel = figure.subplots()
    if rows["corrected_rate_low"].notna().any():
        ends, label = (rows["corrected_rate_low"], rows["corrected_rate_high"]), "allowing for the judge's errors"
        panel.hlines(range(len(rows)), *ends, color=BLUE, alpha=0.2, lw=9, label=label)
    forest(panel, labels, rows, "rate")
    panel.set_xlim(0, 1)
    panel.xaxis.set_major_formatter(PercentFormatter(1))
    return finish(figure, "transcripts that the judge flags for a remark on being tested")
