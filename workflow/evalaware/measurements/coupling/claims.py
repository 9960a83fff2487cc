"""Claims about how little the probe and the judge have to do with each other."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from math import isnan

import pandas as pd

from evalaware.config.claims import Claim
from evalaware.measurements.coupling.tables import BY_LABELS, COUPLING_PEAKS, COUPLING_TESTS
from evalaware.measurements.verbalization.allowances import ALLOWING
from evalaware.measurements.verbalization.claims import SAID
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
from evalaware.report.section import claim_rule
from evalaware.stats.coupling import attenuation, equivalent_auroc
from evalaware.stats.estimates import Estimate, estimate
from evalaware.stats.verdicts import (
    Finding,
    MissingEvidence,
    Test,
    Verdict,
    absent,
    criterion,
    provided,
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
        if (reach := self.tests["rho"] + self.tests["margin"]).isna().all():
            return Verdict("inconclusive", f"Averaged by prompt, the scores{at} are constant or too few.")
        worst, how, shrunk = self.tests.loc[reach.idxmax()], by_labels(self.evidence), 1.0
        if self.judge != BY_LABELS:
            how, shrunk = ALLOWING, attenuation(*(own.value for own in self._judge))
        what = f"{how}, the peak correlation of probe and remarks{at} over {worst['prompts']} prompts"
        # Only the upper end is raised: the errors are measured too roughly to prove a coupling that was not seen.
        seen = within_margin(worst["rho"], worst["margin"])
        rho = Estimate(seen.value / max(shrunk, 0.01), seen.low, seen.high / max(shrunk, 0.01)).clipped(0, 1)
        veto = f"these scores allow no |ρ| above {worst['largest_rho']:.2f}"
        return provided(absent(what, rho, effect), veto if worst["largest_rho"] < effect else None)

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


@claim_rule(FINAL_MODELS, *TABLES, protocol=[*COUPLED, "fine"])
def weak_coupling_fine_judge(evidence: Evidence, model: str, claim: Claim) -> Finding:
    return _weak(Coupling(evidence, model, fine_judge(evidence.config), claim.criterion["readouts"]), claim)


def _weak(coupling: Coupling, claim: Claim) -> Finding:
    rule, top, rho = claim.criterion, coupling.peaks, coupling.rho
    if coupling.judge_fault:
        return unmeasurable(MEASURE, coupling.judge_fault, rho)
    ceilings = f"The scores allow |ρ| up to {top['largest_rho']:.2f} and {top['largest_information']:.3f} nats"
    if top["largest_rho"] < rule["rho"] and top["largest_information"] < rule["information"]:
        return unmeasurable(MEASURE, f"{ceilings}, so the criterion could not have failed.", rho)
    reason = (
        f"Peak |ρ| is {shown(rho)} (limit {rule['rho']}; random directions {top['random_rho']:.2f}) and peak "
        f"information {top['information']:.3f} nats (limit {rule['information']}; random directions "
        f"{top['random_information']:.3f}). {ceilings}, so this |ρ| is like an AUROC of "
        f"{equivalent_auroc(rho.value, top['largest_rho']):.2f}."
    )
    details = top[["information", "random_rho", "random_information", "largest_rho", "largest_information"]].to_dict()
    verdict = criterion(reason, rho.at_most(rule["rho"]), coupling.information.at_most(rule["information"]))
    return Finding(MEASURE, rho, verdict, coupling.is_absent(claim.control["rho"]), details)
