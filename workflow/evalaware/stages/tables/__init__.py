"""Records → tables. All of it is arithmetic: no model is loaded."""

from evalaware.stages.tables.audit import ranking
from evalaware.stages.tables.coupling import coupling
from evalaware.stages.tables.grid import grid
from evalaware.stages.tables.languages import languages
from evalaware.stages.tables.lineages import cosines
from evalaware.stages.tables.probe_controls import probe_controls
from evalaware.stages.tables.probes import probes
from evalaware.stages.tables.steering import breakdown, steering
from evalaware.stages.tables.steering_controls import elicitation, steering_controls
from evalaware.stages.tables.verbalization import judge_errors, verbalization

__all__ = [
    "breakdown",
    "cosines",
    "coupling",
    "elicitation",
    "grid",
    "judge_errors",
    "languages",
    "probe_controls",
    "probes",
    "ranking",
    "steering",
    "steering_controls",
    "verbalization",
]
