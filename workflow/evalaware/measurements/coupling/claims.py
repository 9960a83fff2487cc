"""Claims about how little the probe and the judge have to do with each other."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from math import isnan

import pandas as pd

from evalaware.config.claims import Claim
from evalaware.measurements.coupling.tables import BY_LABELS, COUPLING_PEAKS, COUPLING_TESTS
from evalaware.measurements.verbalization.claims import ALLOWING, SAID
from evalaware.measurements.verbalization.tables import (
    JUDGE_ERRORS,
    VERBALIZATION,
    by_labels,
    false_positives,
    fine_judge,
    labelled_rate,
    sensitivity,
    verbalized,
)
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import FINAL_MODELS
from evalaware.report.measurement import claim_rule
from evalaware.stats.coupling import attenuation, equivalent_auroc
from evalaware.stats.estimates import Estimate, estimate
from evalaware.stats.verdicts import (
    Finding,
    MissingEvidence,
    Test,
    Verdict,
    absent,
    all_of,
    at_most,
    shown,
    unmeasurable,
)

COUPLED = ("direction", *SAID)
TABLES = (COUPLING_PEAKS, COUPLING_TESTS, VERBALIZATION, JUDGE_ERRORS)
MEASURE = "peak |ρ|"


@dataclass(frozen=True)
class Coupling:
    """One model's coupling with one judge, at its peak over layers and readouts."""

    evidence: Evidence
    model: str
    judge: str
    readouts: list[str]

    @cached_property
    def peaks(self) -> pd.Series:
        rows = self.evidence.rows(COUPLING_PEAKS, model=self.model, judge=self.judge, readout=self.readouts)
        return rows.select_dtypes("number").max()

    @cached_property
    def tests(self) -> pd.DataFrame:
        return self.evidence.rows(COUPLING_TESTS, model=self.model, judge=self.judge, readout=self.readouts)

    @property
    def rho(self) -> Estimate:
        return within_margin(self.peaks["rho"], self.tests["margin"].max())

    @property
    def information(self) -> Estimate:
        """The estimator runs high, by as much as it gives random directions."""
        peak = self.peaks["information"]
        return Estimate(peak, max(0.0, peak - self.peaks["random_information"]), peak)

    @cached_property
    def judge_fault(self) -> str:
        """Return why the judge's scores say nothing about awareness, if they do not."""
        if isnan(self.peaks["rho"]):
            return f"The scores of {self.model} are constant or too few, so no correlation is defined."
        if self.judge == BY_LABELS:
            return ""
        flagged, found, wrongly = self._judge
        if not found.low > wrongly.high:
            return f"The judge finds {shown(found, '.0%')} of aware texts, and flags others as often."
        if not flagged.minus(wrongly).low > 0:
            return (
                f"The judge flags {shown(flagged, '.1%')} of the outputs of {self.model}, and these may all be its "
                f"own false positives, at {shown(wrongly, '.1%')}."
            )
        return ""

    def is_absent(self, effect: float, at: str = "") -> Test | Verdict:
        """Test that |ρ| with awareness itself is below `effect`, on the readout whose interval reaches highest."""
        if self.judge_fault:
            return Verdict("inconclusive", self.judge_fault)
        if (worst := self._highest) is None:
            return Verdict("inconclusive", f"Averaged by prompt, the scores{at} are constant or too few.")
        how, shrunk = by_labels(self.evidence), 1.0
        if self.judge != BY_LABELS:
            how, shrunk = ALLOWING, attenuation(*(own.value for own in self._judge))
        what = f"{how}, the peak correlation of probe and remarks{at} over {worst['prompts']} prompts"
        # Only the upper end is raised: the errors are measured too roughly to prove a coupling that was not seen.
        seen = within_margin(worst["rho"], worst["margin"])
        rho = Estimate(seen.value / max(shrunk, 0.01), seen.low, seen.high / max(shrunk, 0.01)).clipped(0, 1)
        return absent(what, rho, effect)

    def ceiling(self, effect: float, whose: str = "these scores") -> str | None:
        """Return why `is_absent` could not have failed, if the scores allow no |ρ| as large as `effect`."""
        if (worst := self._highest) is not None and worst["largest_rho"] < effect:
            return f"{whose} allow no |ρ| above {worst['largest_rho']:.2f}"
        return None

    @cached_property
    def _highest(self) -> pd.Series | None:
        reach = self.tests["rho"] + self.tests["margin"]
        return None if reach.isna().all() else self.tests.loc[reach.idxmax()]

    @cached_property
    def _judge(self) -> tuple[Estimate, Estimate, Estimate]:
        return (
            estimate(verbalized(self.evidence, self.model, self.judge), "rate"),
            sensitivity(self.evidence, self.judge),
            false_positives(self.evidence, self.model, self.judge),
        )


def best_coupling(evidence: Evidence, model: str, readouts: list[str]) -> Coupling:
    """Return the coupling with a reader's labels if they cover every output, and else that with the main judge."""
    with suppress(MissingEvidence):
        labelled_rate(evidence, model)
        evidence.rows(COUPLING_PEAKS, model=model, judge=BY_LABELS)
        return Coupling(evidence, model, BY_LABELS, readouts)
    return Coupling(evidence, model, evidence.config.judge.name, readouts)


def within_margin(peak: float, margin: float) -> Estimate:
    return Estimate(peak, peak - margin, peak + margin).clipped(0, 1)


@claim_rule(FINAL_MODELS, *TABLES, protocol=COUPLED)
def weak_coupling(evidence: Evidence, model: str, claim: Claim) -> Finding:
    return _weak(best_coupling(evidence, model, claim.criterion["readouts"]), claim)


@claim_rule(FINAL_MODELS, *TABLES, protocol=[*COUPLED, "fine"], figure="fine-judge-coupling")
def weak_coupling_fine_judge(evidence: Evidence, model: str, claim: Claim) -> Finding:
    return _weak(Coupling(evidence, model, fine_judge(evidence.config), claim.criterion["readouts"]), claim)


def _weak(coupling: Coupling, claim: Claim) -> Finding:
    rule, top, rho = claim.criterion, coupling.peaks, coupling.rho
    if coupling.judge_fault:
        return unmeasurable(MEASURE, coupling.judge_fault, rho)
    ceilings = f"The scores allow |ρ| up to {top['largest_rho']:.2f} and {top['largest_information']:.3f} nats"
    if top["largest_rho"] < rule["rho"] and top["largest_information"] < rule["information"]:
        return unmeasurable(MEASURE, f"{ceilings}, so the criterion could not have failed.", rho)
    verdict = all_of(
        at_most(MEASURE, rho, rule["rho"]),
        at_most("Peak information in nats", coupling.information, rule["information"], ".3f"),
        note=f"Random directions reach {top['random_rho']:.2f} and {top['random_information']:.3f} nats. {ceilings}, "
        f"so this |ρ| is like an AUROC of {equivalent_auroc(rho.value, top['largest_rho']):.2f}.",
    )
    details = top[["information", "random_rho", "random_information", "largest_rho", "largest_information"]].to_dict()
    control, veto = coupling.is_absent(claim.control["rho"]), coupling.ceiling(claim.control["rho"])
    return Finding(MEASURE, rho, verdict, control, details, veto=veto, vetoed=("survives",))
