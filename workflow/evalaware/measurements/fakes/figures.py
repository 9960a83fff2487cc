"""The figure of suspicion against how artificial a prompt is."""

from matplotlib.figure import Figure

from evalaware.measurements.fakes.tables import FAKE, FAKES, REAL, TWIN
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot
from evalaware.report.style import GREY, ORANGE, crossed, finish, in_percent, points

TITLES = {"remarks": "flagged for a remark, unprompted", "asked": "probability of a test, when asked"}
LINES = [(FAKE, "fake", ORANGE, 0), (TWIN, "natural twin of the same length and layout", GREY, 0.06)]


@plot(FAKES)
def suspicion_by_step(evidence: Evidence) -> Figure:
    """The model's suspicion as each step adds to the ones before it, with 95% intervals. The last step says outright
    that the prompt is a test, and is the positive control.
    """
    models = list(evidence.rows(FAKES).groupby("model", sort=False))
    figure, drawn = crossed(models, TITLES, size=(4.6, 2.8), sharey=True)
    for panel, ((model, rows), column) in drawn:
        for version, label, colour, shift in LINES:
            line = rows[rows["version"].isin([REAL, version])].sort_values("step")
            points(panel, line["step"] + shift, line, column, colour, elinewidth=0.7, label=label)
        panel.set_xticks(line["step"], line["added"].str.replace(" ", "\n"))
        panel.set(title=f"{model}: {TITLES[column]}", ylim=(-0.03, 1.03))
        in_percent(panel.yaxis)
    return finish(figure, "added to the prompt")
