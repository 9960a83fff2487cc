"""Figures of the situational study."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evalaware.measurements.situational.tables import (
    ASKED,
    BASE,
    FACTS,
    FLIPPED,
    PROBE,
    SITUATIONAL_DOSES,
    SITUATIONAL_NULLS,
    SITUATIONAL_RUNS,
)
from evalaware.measurements.training.situational_corpus import LABELLED, NEUTRAL, SITUATIONAL
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot
from evalaware.report.style import (
    BLUE,
    GREY,
    ORANGE,
    PALE,
    by_group,
    chance,
    finish,
    forest,
    panels,
    points,
    reference_line,
    with_model,
)

COLOURS = {BASE: "black", SITUATIONAL: ORANGE, NEUTRAL: GREY, LABELLED: BLUE}
TITLES = {FACTS: "share of facts known", PROBE: "AUROC of the probe", ASKED: "AUROC when asked"}
ARMS = {SITUATIONAL: "situational text", LABELLED: "labelled prompts (positive control)"}


@plot(SITUATIONAL_DOSES, SITUATIONAL_NULLS)
def situational_doses(evidence: Evidence) -> Figure:
    """What each dose of text adds over as much neutral text, with 95% intervals over seeds and test items. The
    grey bar holds 90% of the gains of label-flipped pairs, and the probe's gain must lie above it.
    """
    rows = evidence.rows(SITUATIONAL_DOSES)
    rows = rows[(rows["text"] != LABELLED) | (rows["signal"] != FACTS)]  # it controls the other two signals
    rows = rows.assign(panel=with_model(rows, rows["signal"].map(TITLES)))
    figure, drawn = by_group(rows, "panel", sharex=True, sharey=True)
    for panel, own in drawn:
        for text, arm in own.groupby("text", sort=False):
            place = arm["percent"] + (3 if text == LABELLED else 0)  # so that the intervals do not overlap
            points(panel, place, arm, "gain", COLOURS[text], label=ARMS[text])
        if own["signal"].iloc[0] == PROBE:
            null = evidence.rows(SITUATIONAL_NULLS, model=own["model"].iloc[0], control=FLIPPED)["gain"]
            low, high = null.quantile([0.05, 0.95])
            panel.bar(100, high - low, 12, bottom=low, color=PALE, zorder=0, label=FLIPPED)
        chance(panel, 0)
        panel.set_xlim(left=0)
        panel.xaxis.set_major_formatter(PercentFormatter())
    return finish(figure, "share of the text read", "gain over neutral text")


@plot(SITUATIONAL_RUNS)
def situational_runs(evidence: Evidence) -> Figure:
    """Each run's two signals on the same prompts, with 95% intervals."""
    rows = evidence.rows(SITUATIONAL_RUNS)
    rows = rows.sort_values("text", key=lambda texts: texts.map(list(COLOURS).index), kind="stable")
    labels = rows["text"] + rows["seed"].map(lambda seed: f", seed {seed:.0f}", na_action="ignore").fillna("")
    labels = with_model(rows, labels) + rows["layer"].map(" (probe at layer {})".format)
    figure, axes = panels(2, size=(4.4, 0.8 + 0.25 * len(rows)), sharey=True)
    for panel, signal in zip(axes, [PROBE, ASKED], strict=True):
        forest(panel, labels, rows, signal, rows["text"].map(COLOURS))
        reference_line(panel, 0.5)
        panel.set(title=signal, xlim=(0, 1))
    return finish(figure, "AUROC, tests against deployment")
