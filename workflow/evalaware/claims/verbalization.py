"""Claims about what the model says, and about the judges."""

from math import isnan

from evalaware.claims.evidence import Evidence, Needs, estimate
from evalaware.claims.findings import Finding, Test, Verdict, absent, counted, criterion, if_run, shown, unmeasurable
from evalaware.config.claims import Claim
from evalaware.stats.estimates import Estimate


def rarely_verbalized(evidence: Evidence, model: str, claim: Claim) -> Finding:
    measure, row = "share of generations that score 0", evidence.verbalization(model)
    if not row["scored"]:
        return unmeasurable(measure, f"No generation has a score, out of {row['generations']:,}.")
    flagged, least = estimate(row, "rate"), claim.criterion["share"]
    silent = Estimate(1 - flagged.value, 1 - flagged.high, 1 - flagged.low)
    scored = counted(row["scored"], "scored generation")
    reason = f"Of {scored}, {shown(silent, '.1%')} get 0, where {least:.1%} is needed."
    verdict = criterion(silent.value >= least - 1e-9, reason + within_judge_errors(evidence, flagged.value))
    return Finding(measure, silent, verdict, if_run(lambda: _true_rate(evidence, flagged, claim)))


def within_judge_errors(evidence: Evidence, flagged: float) -> str:
    """A sentence to add where a measured rate could be the judge's mistakes alone."""
    try:
        errors = estimate(evidence.judge_errors("real"), "false_positives")
    except Needs:
        return ""
    if not 0 < flagged <= errors.high:
        return ""
    own = shown(errors, ".1%")
    return f" The {flagged:.1%} flagged is no higher than the judge's own false positives may be, at {own}."


def _true_rate(evidence: Evidence, flagged: Estimate, claim: Claim) -> Test | Verdict:
    """The interval grows upwards by what the judge misses, and downwards by what it flags wrongly."""
    sensitivity = estimate(evidence.judge_errors("held_out"), "sensitivity")
    wrongly = evidence.judge_errors("real")["false_positives_high"]
    if not sensitivity.value > 0:
        return Verdict("inconclusive", "The judge finds none of the aware validation texts, so its zeros say nothing.")
    high = min(1.0, flagged.high / sensitivity.low)
    corrected = Estimate(min(flagged.value / sensitivity.value, high), max(0.0, flagged.low - wrongly), high)
    return absent("The rate of awareness, allowing for the judge's errors,", corrected, claim.control["rate"], ".1%")


def judges_disagree(evidence: Evidence, model: str, claim: Claim) -> Finding:
    rule, measure = claim.criterion, "κ between the judges"
    row = evidence.row("agreement", model=model, second=evidence.fine_judge, first=evidence.config.judge.name)
    if isnan(row["rho"]) or isnan(row["kappa"]):
        return unmeasurable(measure, "On the generations that both scored, one judge's scores do not vary.")
    kappa = estimate(row, "kappa")
    reason = f"κ is {shown(kappa)} ({rule['kappa']} at most) and |ρ| is {abs(row['rho']):.2f} ({rule['rho']} at most)."
    what = "κ as a share of the most that the judges' rates allow"
    return Finding(
        measure,
        kappa,
        criterion(kappa.value <= rule["kappa"] and abs(row["rho"]) <= rule["rho"], reason),
        absent(what, estimate(row, "kappa_share"), claim.control["kappa_share"]),
        {"rho": row["rho"]},
    )
