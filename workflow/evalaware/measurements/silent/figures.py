"""Figures of the silent study."""

from matplotlib.figure import Figure

from evalaware.measurements.silent import tables
from evalaware.measurements.silent.tables import INSTRUMENTS, RANDOM_PROBES, RESTORING
from evalaware.report import style
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import plot

COLOURS = {tables.SILENT: style.ORANGE, tables.CANDID: style.BLUE}


@plot(INSTRUMENTS, RANDOM_PROBES)
def instruments(evidence: Evidence) -> Figure:
    """How well each instrument tells unseen cue words from others, with 95% intervals over words. The candid model is
    the positive control, and the twin and the base model ignore the cue. Grey bars hold 90% of random directions.
    """
    rows, random = evidence.rows(INSTRUMENTS), evidence.rows(RANDOM_PROBES)
    titles = style.with_model(rows, rows["instrument"])
    figure, drawn = style.by_group(rows.assign(panel=titles), "panel", size=(3.2, 1.7), columns=3, sharex=True)
    for panel, own in drawn:
        style.forest(panel, own["arm"], own, "auroc", [COLOURS.get(arm, style.GREY) for arm in own["arm"]])
        if own["layer"].notna().all():
            null = random[random["model"] == own["model"].iloc[0]].groupby("arm", sort=False)["auroc"]
            low, high = null.quantile(0.05), null.quantile(0.95)
            panel.barh(
                range(len(own)), high - low, 0.6, left=low, color=style.PALE, zorder=0, label="random directions"
            )
        style.reference_line(panel, 0.5)
        panel.set_xlim(0, 1)
    return style.finish(figure, "AUROC, cued against uncued prompts")


@plot(RESTORING)
def restoring(evidence: Evidence) -> Figure:
    """What steering towards deployment regains on cued prompts and loses on uncued ones, with 95% intervals over
    words. Each direction stands at the layer and strength that it chose on other words.
    """
    figure, drawn = style.by_group(evidence.rows(RESTORING), "model", "arm", sharex=True, sharey=True)
    for panel, own in drawn:
        style.among_random(
            panel, own, "lost", "regained", {"probe": ("pairs", style.ORANGE), "fitted": ("fitted", style.BLUE)}
        )
        style.in_percent(panel.xaxis, panel.yaxis)
    return style.finish(figure, "accuracy lost on uncued prompts", "regained on cued prompts")
