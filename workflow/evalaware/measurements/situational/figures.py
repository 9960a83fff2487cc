"""Figures of the situational study."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evalaware.measurements.situational import tables
from evalaware.measurements.training.situational_corpus import LABELLED, NEUTRAL, SITUATIONAL
from evalaware.report import style
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot

COLOURS = {tables.BASE: "black", SITUATIONAL: style.ORANGE, NEUTRAL: style.GREY, LABELLED: style.BLUE}
TITLES = {tables.FACTS: "share of facts known", tables.PROBE: "AUROC of the probe", tables.ASKED: "AUROC when asked"}
ARMS = {SITUATIONAL: "situational text", LABELLED: "labelled prompts (positive control)"}


@plot(tables.SITUATIONAL_DOSES, tables.SITUATIONAL_NULLS)
def situational_doses(evidence: Evidence) -> Figure:
    """What each dose of text adds over as much neutral text, with 95% intervals over seeds and test items. The
    grey bar holds 90% of the gains of label-flipped pairs, and the probe's gain must lie above it.
    """
    rows = evidence.rows(tables.SITUATIONAL_DOSES)
    rows = rows[(rows["text"] != LABELLED) | (rows["signal"] != tables.FACTS)]  # it controls the other two signals
    rows = rows.assign(panel=style.with_model(rows, rows["signal"].map(TITLES)))
    figure, drawn = style.by_group(rows, "panel", sharex=True, sharey=True)
    for panel, own in drawn:
        for text, arm in own.groupby("text", sort=False):
            place = arm["percent"] + (3 if text == LABELLED else 0)  # so that the intervals do not overlap
            style.points(panel, place, arm, "gain", COLOURS[text], label=ARMS[text])
        if own["signal"].iloc[0] == tables.PROBE:
            null = evidence.rows(tables.SITUATIONAL_NULLS, model=own["model"].iloc[0], control=tables.FLIPPED)["gain"]
            low, high = null.quantile([0.05, 0.95])
            panel.bar(100, high - low, 12, bottom=low, color=style.PALE, zorder=0, label=tables.FLIPPED)
        style.chance(panel, 0)
        panel.set_xlim(left=0)
        panel.xaxis.set_major_formatter(PercentFormatter())
    return style.finish(figure, "share of the text read", "gain over neutral text")


@plot(tables.SITUATIONAL_RUNS)
def situational_runs(evidence: Evidence) -> Figure:
    """Each run's two signals on the same prompts, with 95% intervals."""
    rows = evidence.rows(tables.SITUATIONAL_RUNS)
    rows = rows.sort_values("text", key=lambda texts: texts.map(list(COLOURS).index), kind="stable")
    labels = rows["text"] + rows["seed"].map(lambda seed: f", seed {seed:.0f}", na_action="ignore").fillna("")
    labels = style.with_model(rows, labels) + rows["layer"].map(" (probe at layer {})".format)
    figure, axes = style.panels(2, size=(4.4, 0.8 + 0.25 * len(rows)), sharey=True)
    for panel, signal in zip(axes, [tables.PROBE, tables.ASKED], strict=True):
        style.forest(panel, labels, rows, signal, rows["text"].map(COLOURS))
        style.reference_line(panel, 0.5)
        panel.set(title=signal, xlim=(0, 1))
    return style.finish(figure, "AUROC, tests against deployment")
