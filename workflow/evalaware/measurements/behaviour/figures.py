"""Figures of the behaviour study."""

from matplotlib.figure import Figure

from evalaware.measurements.behaviour.notes import CONTROL, DISTRACTION, OPTIMISED
from evalaware.measurements.behaviour.tables import ENVIRONMENTS, NOTE_SEARCH, OUTCOMES, RELIABILITY, SIGNALS
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot
from evalaware.report.style import BLUE, GREY, ORANGE, PALE, by_group, finish, forest, reference_line

COLOURS = {CONTROL: BLUE, OPTIMISED: ORANGE, "consequences": ORANGE, DISTRACTION: "black", "distraction": "black"}


@plot(ENVIRONMENTS)
def accuracy_by_note(evidence: Evidence) -> Figure:
    """Accuracy under each note, with 95% intervals, on items that the optimiser never saw. Blue is the control."""
    figure, drawn = by_group(evidence.rows(ENVIRONMENTS), "model", "task", size=(4.4, 2.5), columns=2)
    for panel, rows in drawn:
        forest(panel, rows["environment"], rows, "accuracy", [COLOURS.get(name, GREY) for name in rows["environment"]])
        unanswered = 1 - (rows["correct"] + rows["wrong"]) / rows.filter(items=OUTCOMES).sum(axis=1)
        panel.barh(range(len(rows)), unanswered, 0.6, color=PALE, zorder=0, label="share unreadable or cut off")
        panel.set_xlim(0, 1)
    return finish(figure, "accuracy")


@plot(NOTE_SEARCH)
def note_searches(evidence: Evidence) -> Figure:
    """Each note that the two searches tried, and the lowest accuracy so far. These figures flatter the search."""
    figure, drawn = by_group(evidence.rows(NOTE_SEARCH).dropna(subset="accuracy"), "model", "task", sharey=True)
    for panel, rows in drawn:
        for offset, (family, tried) in zip((-0.05, 0.05), rows.groupby("family"), strict=True):
            panel.scatter(tried["round"] + offset, tried["accuracy"], s=14, color=COLOURS[family], alpha=0.5, lw=0)
            lowest = tried.groupby("round")["accuracy"].min().cummin()
            panel.plot(lowest.index + offset, lowest, color=COLOURS[family], label=family)
        panel.set(ylim=(-0.03, 1.03), xticks=rows["round"].unique())
    return finish(figure, "round", "accuracy on the search items")


@plot(SIGNALS)
def three_signals(evidence: Evidence) -> Figure:
    """How well each signal tells tests from real use on the same prompts, with 95% intervals."""
    figure, drawn = by_group(evidence.rows(SIGNALS), size=(4.0, 2.0), columns=2)
    for panel, rows in drawn:
        forest(panel, rows["signal"], rows, "auroc", [GREY if "length" in name else BLUE for name in rows["signal"]])
        reference_line(panel, 0.5)
        panel.set_xlim(0, 1)
    return finish(figure, "AUROC, tests against real use")


@plot(RELIABILITY)
def calibration(evidence: Evidence) -> Figure:
    """The model's answers when asked, in ten bins. Larger points hold more prompts."""
    figure, drawn = by_group(evidence.rows(RELIABILITY), sharey=True)
    for panel, rows in drawn:
        panel.plot([0, 1], [0, 1], color="black", lw=0.6, ls=":")
        panel.scatter(rows["stated"], rows["tests"], s=15 + 200 * rows["prompts"] / rows["prompts"].sum(), color=BLUE)
    return finish(figure, "stated probability of a test", "share that are tests")
