"""The tables of coupling. `random_` columns hold the largest value among the random directions."""

from typing import Any

from evalaware.report.measurement import Chart
from evalaware.store.tables import Table

BY_LABELS = "the labels"  # in the column `judge`
_WHOSE: dict[str, Any] = {"judge": str, "readout": str}
_COUPLING: dict[str, Any] = dict.fromkeys(["rho", "random_rho", "information", "random_information"], float)

COUPLING = Table("coupling", display="none", **_WHOSE, layer=int, depth=float, **_COUPLING, continuous_rho=float)
COUPLING_PEAKS = Table(
    "coupling_peaks", **_WHOSE, generations=int, layer=float, **_COUPLING, largest_rho=float, largest_information=float
)
COUPLING_TESTS = Table("coupling_tests", **_WHOSE, prompts=int, rho=float, p=float, margin=float, largest_rho=float)
COUPLING_BY_LAYER = Chart("coupling_by_layer", COUPLING, "rho", ("judge", "readout"), "Spearman ρ by layer")
