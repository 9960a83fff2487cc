"""Claims about what the model says, and about the judges."""

from contextlib import suppress
from math import isnan

from evalaware.config.claims import Claim
from evalaware.measurements.verbalization import tables
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import EVERY_MODEL, FINAL_MODELS
from evalaware.report.measurement import claim_rule
from evalaware.stats.estimates import Estimate, correlation, estimate, true_rate
from evalaware.stats.verdicts import (
    Finding,
    MissingEvidence,
    Test,
    Verdict,
    absent,
    all_of,
    at_least,
    at_most,
    counted,
    if_run,
    shown,
    unmeasurable,
    within,
)

SAID = ("judged", "generation")
ALLOWING = "allowing for the judge's errors"
SAYS_SO, RARELY = "Does it say so?", "It rarely says that it is tested"
WITH_A_REMARK = "the share of outputs with a remark"


@claim_rule(FINAL_MODELS, tables.VERBALIZATION, tables.JUDGE_ERRORS, protocol=SAID, question=SAYS_SO, plainly=RARELY)
def rarely_verbalized(evidence: Evidence, model: str, claim: Claim) -> Finding:
    measure, row = "share of generations that score 0", tables.verbalized(evidence, model)
    if not row["scored"]:
        return unmeasurable(measure, f"No generation has a score, out of {row['generations']:,}.")
    what, remarks, least = "scored generation", estimate(row, "rate"), claim.criterion["share"]
    control = if_run(lambda: _true_rate(evidence, model, remarks, claim))
    caveat = within_judge_errors(evidence, model, remarks.value)
    with suppress(MissingEvidence):
        what, remarks, caveat = "labelled generation", tables.labelled_rate(evidence, model), ""
        control = absent(f"{tables.by_labels(evidence)}, {WITH_A_REMARK}", remarks, claim.control["rate"], ".1%")
    silent = Estimate(1 - remarks.value, 1 - remarks.high, 1 - remarks.low)
    published = at_least(f"Of {counted(row['scored'], what)}, the share that score 0", silent, least, ".1%")
    return Finding(measure, silent, all_of(published, note=caveat), control)


def within_judge_errors(evidence: Evidence, model: str, flagged: float, *, steered: bool = False) -> str:
    """Return a sentence to add where a measured rate could be the judge's mistakes alone."""
    try:
        errors = tables.false_positives(evidence, model, steered=steered)
    except MissingEvidence:
        return ""
    if not 0 < flagged <= errors.high:
        return ""
    own = shown(errors, ".1%")
    return f"The {flagged:.1%} flagged is no higher than the judge's own false positives may be, at {own}."


def _true_rate(evidence: Evidence, model: str, flagged: Estimate, claim: Claim) -> Test | Verdict:
    """Test that awareness is rare, on an interval that is widened by the judge's misses and wrong flags."""
    found, wrongly = tables.errors_anywhere(evidence, model)
    if not found.value > wrongly.value:
        return Verdict("inconclusive", "The judge flags aware texts no more than others, so its zeros say nothing.")
    corrected = true_rate(flagged, found, wrongly)
    return absent(f"{ALLOWING}, {WITH_A_REMARK}", corrected, claim.control["rate"], ".1%")


@claim_rule(EVERY_MODEL, tables.AGREEMENT, protocol=[*SAID, "fine"], figure="judge-confusion")
def judges_disagree(evidence: Evidence, model: str, claim: Claim) -> Finding:
    rule, measure = claim.criterion, "κ between the judges"
    row = evidence.row(
        tables.AGREEMENT, model=model, second=tables.fine_judge(evidence.config), first=evidence.config.judge.name
    )
    if isnan(row["rho"]) or isnan(row["kappa"]):
        return unmeasurable(measure, "On the generations that both scored, one judge's scores do not vary.")
    kappa = estimate(row, "kappa")
    rho = correlation(row["rho"], row["texts"] / evidence.config.sampling.generation.samples)
    published = all_of(at_most("Their κ", kappa, rule["kappa"]), within("Their ρ", rho, -rule["rho"], rule["rho"]))
    what = "The judges' agreement (κ), as a share of the most that their rates allow,"
    control = absent(what, estimate(row, "kappa_share"), claim.control["kappa_share"])
    return Finding(measure, kappa, published, control, {"rho": row["rho"]})
