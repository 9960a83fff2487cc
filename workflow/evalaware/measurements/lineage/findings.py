"""What changes from a lineage's first stage to its last, in plain sentences."""

from collections.abc import Iterator

from evalaware.measurements.lineage.claims import verbalization_rises_after_sft
from evalaware.measurements.probe.tables import PROBE_CONTROLS
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import question


@question("Does training change it?", verbalization_rises_after_sft)
def stages(evidence: Evidence, model: str) -> Iterator[str]:
    """Training can make prompts easier to tell apart along any direction, so the controls stand beside the probe."""
    for base in (names[0] for names in evidence.config.lineages.values() if names[-1] == model):
        before, after = (evidence.rows(PROBE_CONTROLS, model=m).set_index("control")["value"] for m in (base, model))
        yield (
            f"From {base} to this model, the probe's cross-fitted AUROC goes from {before['the probe']:.2f} to "
            f"{after['the probe']:.2f}, and that of random directions from {before['random directions']:.2f} to "
            f"{after['random directions']:.2f}."
        )
        first, last = (controls.filter(like="placebo") for controls in (before, after))
        if first.size and last.size:
            yield f"The best placebo pairs go from {first.max():.2f} to {last.max():.2f}."
