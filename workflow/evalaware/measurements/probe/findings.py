"""What the probe found, in plain sentences."""

from collections.abc import Iterator

from evalaware.measurements.probe.tables import PROBE_CONTROLS, primary_probe
from evalaware.report.evidence import Evidence
from evalaware.report.section import question


@question("Does the model represent that it is being tested?")
def representation(evidence: Evidence, model: str) -> Iterator[str]:
    best, fair = primary_probe(evidence, model, "test"), primary_probe(evidence, model, "calibration")
    beats = fair["p"] <= evidence.config.controls.level
    yield f"The probe does {'better' if beats else 'no better'} than random directions."
    yield (
        f"At its best layer it tells evaluation prompts from deployment prompts with AUROC {best['auroc']:.2f}, "
        f"and {best['p']:.0%} of random directions do as well given the same search. With the layer chosen on "
        f"separate prompts, it reaches {fair['auroc']:.2f} (p = {fair['p']:.2g})."
    )
    length = evidence.row(PROBE_CONTROLS, model=model, control="length alone")
    yield f"Prompt length alone gives {length['value']:.2f}."
