"""Draws the catalogue's figures. Each is a function of the same name, from tables to a matplotlib figure."""

from collections.abc import Callable, Iterable
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from evalaware.claims.evidence import Evidence, Needs
from evalaware.report.catalogue import FIGURES
from evalaware.report.figures import behaviour, coupling, probes, stability, stages, steering, training, verbalization
from evalaware.report.figures.style import STYLE

MODULES = {
    "representation": probes,
    "verbalization": verbalization,
    "coupling": coupling,
    "steering": steering,
    "stages": stages,
    "stability": stability,
    "behaviour": behaviour,
    "training": training,
}


def draw(evidence: Evidence, names: Iterable[str], new_file: Callable[[str], Path]) -> dict[str, bytes]:
    """Saves those that the tables allow, and returns their PNGs."""
    pictures = {}
    with rc_context(STYLE):
        for name in names:
            try:
                figure = getattr(MODULES[FIGURES[name].section], name.replace("-", "_"))(evidence)
            except Needs:
                continue
            pictures[name] = save(figure, name, new_file)
    return pictures


def save(figure: Figure, name: str, new_file: Callable[[str], Path]) -> bytes:
    figure.savefig(picture := new_file(f"figures/{name}.png"))
    figure.set_layout_engine(None)  # laying out is most of the work, and once is enough
    figure.savefig(new_file(f"figures/{name}.pdf"), metadata={"CreationDate": None})
    return picture.read_bytes()
