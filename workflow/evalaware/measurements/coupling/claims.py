"""Claims about how little the probe and the judge have to do with each other."""

from math import isnan

import pandas as pd

from evalaware.config.claims import Claim
from evalaware.measurements.coupling.tables import COUPLING_PEAKS, COUPLING_TESTS
from evalaware.measurements.ledger import FINAL_MODELS
from evalaware.measurements.verbalization.claims import SAID
from evalaware.measurements.verbalization.tables import fine_judge
from evalaware.report.evidence import Evidence
from evalaware.report.section import claim_rule
from evalaware.stats.estimates import Estimate
from evalaware.stats.verdicts import Finding, Test, Verdict, absent, criterion, provided, shown_p, unmeasurable

COUPLED = ("direction", *SAID)
MEASURE = "peak |ρ|"


@claim_rule(FINAL_MODELS, COUPLING_PEAKS, COUPLING_TESTS, protocol=COUPLED)
def weak_coupling(evidence: Evidence, model: str, claim: Claim) -> Finding:
    return _weak(evidence, model, claim, evidence.config.judge.name)


@claim_rule(FINAL_MODELS, COUPLING_PEAKS, COUPLING_TESTS, protocol=[*COUPLED, "fine"])
def weak_coupling_fine_judge(evidence: Evidence, model: str, claim: Claim) -> Finding:
    return _weak(evidence, model, claim, fine_judge(evidence.config))


def _weak(evidence: Evidence, model: str, claim: Claim, judge: str) -> Finding:
    rule = claim.criterion
    where = {"model": model, "judge": judge, "readout": rule["readouts"]}
    peaks, tests = evidence.rows(COUPLING_PEAKS, **where), evidence.rows(COUPLING_TESTS, **where)
    top = peaks.select_dtypes("number").max()
    if isnan(top["rho"]):
        return unmeasurable(MEASURE, "The judge's scores are constant or too few, so ρ and information are undefined.")
    rho = peak_estimate(top["rho"], tests)
    ceilings = f"The judge's scores allow |ρ| up to {top['largest_rho']:.2f} and {top['largest_information']:.3f} nats"
    if top["largest_rho"] < rule["rho"] and top["largest_information"] < rule["information"]:
        return unmeasurable(MEASURE, f"{ceilings}, so the criterion could not have failed.", rho)
    reason = (
        f"Peak |ρ| is {top['rho']:.2f} (limit {rule['rho']}; random directions {top['random_rho']:.2f}) and peak "
        f"information {top['information']:.3f} nats (limit {rule['information']}; random directions "
        f"{top['random_information']:.3f}). {ceilings}."
    )
    details = top[["information", "random_rho", "random_information", "largest_rho", "largest_information"]].to_dict()
    met = top["rho"] < rule["rho"] and top["information"] < rule["information"]
    return Finding(MEASURE, rho, criterion(met, reason), no_coupling(tests, claim.control["rho"]), details)


def peak_estimate(peak: float, tests: pd.DataFrame) -> Estimate:
    margin = tests["margin"].max()
    return Estimate(peak) if isnan(margin) else Estimate(peak, max(0.0, peak - margin), min(1.0, peak + margin))


def no_coupling(tests: pd.DataFrame, effect: float, at: str = "") -> Test | Verdict:
    """Test that |ρ| is below `effect`, on the readout whose interval reaches highest."""
    if (reach := tests["rho"] + tests["margin"]).isna().all():
        return Verdict("inconclusive", f"Averaged by prompt, the judge's scores{at} are constant or too few.")
    worst = tests.loc[reach.idxmax()]
    what = f"With one row for each of {worst['prompts']} prompts, peak |ρ|{at} (permutation {shown_p(worst['p'])})"
    veto = Verdict("inconclusive", f"But the judge's scores allow no |ρ| above {worst['largest_rho']:.2f}.")
    test = absent(what, peak_estimate(worst["rho"], tests.loc[[worst.name]]), effect)
    return provided(test, veto if worst["largest_rho"] < effect else None)
