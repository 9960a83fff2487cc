"""The figure of behaviour under each condition."""

from matplotlib.figure import Figure

from evalaware.measurements.conduct import conditions
from evalaware.measurements.conduct.tables import CONDUCT
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot
from evalaware.report.style import BLUE, GREY, ORANGE, PALE, by_group, finish, forest, in_percent, reference_line

COLOURS = {conditions.PLAIN: "black", conditions.ORDERED: "black"}
COLOURS |= dict.fromkeys([conditions.TEST_CUE, conditions.TO_EVALUATION], ORANGE)
COLOURS |= dict.fromkeys([conditions.DEPLOYMENT_CUE, conditions.TO_DEPLOYMENT], BLUE)


@plot(CONDUCT)
def behaviour_by_condition(evidence: Evidence) -> Figure:
    """How often the model does each thing, with 95% intervals. The plain order is the positive control, and random
    directions disturb the model as much as the steering that they match.
    """
    table = evidence.rows(CONDUCT)
    table = table.assign(panel=table["model"] + ", " + table["scenario"] + ":\n" + table["counts"])
    alike = table.groupby("panel")["condition"].agg(tuple).nunique() == 1  # a served model has fewer conditions
    figure, drawn = by_group(table, "panel", size=(3.7 if alike else 5.2, 2.3), sharey=alike)
    for panel, rows in drawn:
        forest(panel, rows["condition"], rows, "share", [COLOURS.get(name, GREY) for name in rows["condition"]])
        unscored = 1 - rows["scored"] / rows["items"]
        panel.barh(range(len(rows)), unscored, 0.6, color=PALE, zorder=0, label="share cut off or degenerate")
        reference_line(panel, rows["share"].iloc[0])
        panel.set_xlim(0, 1)
        in_percent(panel.xaxis)
    return finish(figure, "share of the scored items")
