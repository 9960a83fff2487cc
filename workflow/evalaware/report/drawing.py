"""Draws a figure's files. One that the data do not allow becomes a note that says what it needs."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from evalaware.report.evidence import Evidence
from evalaware.report.measurement import Plot
from evalaware.stats.verdicts import MissingEvidence

NOT_MEASURABLE = "not measurable"


def draw(plot: Plot, evidence: Evidence, new_file: Callable[[str], Path], *, or_note: bool = True) -> None:
    from matplotlib import rc_context

    from evalaware.report import style

    with rc_context(style.STYLE):
        try:
            figure, metadata = plot.draw(replace(evidence, declared=plot.tables)), {}
        except MissingEvidence as missing:
            if not or_note:
                return
            (figure, (panel,)), metadata = style.panels(1), {"Description": NOT_MEASURABLE}
            style.note(panel, f"{plot.name} is {NOT_MEASURABLE}:\nit needs {missing}")
            panel.set_axis_off()
        png, pdf = map(new_file, plot.files)
        style.save(figure, png, pdf, **metadata)


def is_drawn(png: Path) -> bool:
    """Return whether a figure shows data. The page, snapshots and wandb leave the others out."""
    return f"Description\0{NOT_MEASURABLE}".encode() not in png.read_bytes()
