"""Figures of the reanalysis."""

from matplotlib.figure import Figure

from evalaware.measurements.reanalysis.tables import CEILINGS, STAGE_DIFFERENCES
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot
from evalaware.report.style import BLUE, GREY, PALE, by_group, finish, forest, panels, reference_line


@plot(STAGE_DIFFERENCES)
def stage_differences(evidence: Evidence) -> Figure:
    """Each stage's change from the one before in the share of flagged outputs, with 95% intervals. Blue ones exceed
    sampling error after correction, even if a prompt's samples are copies.
    """
    figure, drawn = by_group(evidence.rows(STAGE_DIFFERENCES), "measure", size=(3.4, 2.4), sharey=True)
    for panel, rows in drawn:
        colours = [BLUE if p <= evidence.config.controls.level else GREY for p in rows["p"]]
        forest(panel, rows["later"], rows, "difference", colours)
        reference_line(panel, 0)
        panel.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}")
    return finish(figure, "change, in percentage points")


@plot(CEILINGS)
def ceilings(evidence: Evidence) -> Figure:
    """The printed κ between the judges and peak |ρ| with the probe, beside the most that the printed rates allow.
    The dotted lines are the paper's limits.
    """
    rows, claims = evidence.rows(CEILINGS), evidence.config.claims
    figure, axes = panels(2, size=(4.6, 3.4), sharey=True)
    measures = {
        "kappa": ("κ between the judges", "judges-disagree"),
        "rho": ("peak |ρ| with the probe", "weak-coupling"),
    }
    for panel, (name, (title, claim)) in zip(axes, measures.items(), strict=True):
        panel.barh(rows["model"], rows[f"largest_{name}"].fillna(0), color=PALE, label="the most that the rates allow")
        panel.barh(rows["model"], rows[name].fillna(0), height=0.4, color=BLUE, label="printed, where it is")
        reference_line(panel, claims[claim].criterion[name])
        panel.set(xlabel=title, ylim=(len(rows) - 0.5, -0.5))
    return finish(figure)
