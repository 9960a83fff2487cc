"""How far the probe and the judge go together, in plain sentences."""

from collections.abc import Iterator
from math import isnan

from evalaware.measurements.coupling.claims import best_coupling, weak_coupling
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import question


@question("Do the two go together?", weak_coupling)
def coupling(evidence: Evidence, model: str) -> Iterator[str]:
    found = best_coupling(evidence, model, ["prompt-last"])
    if not found.judge_fault and not isnan(p := found.tests["p"].iloc[0]):
        yield (
            f"At the prompt's last token, the peak has p = {p:.2g} against shuffled scores. Random directions reach "
            f"|ρ| = {found.peaks['random_rho']:.2f}, and these scores allow at most {found.peaks['largest_rho']:.2f}."
        )
