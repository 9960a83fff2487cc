"""Does steering give awareness, or only its vocabulary? Each claim is about the strongest dose that has controls."""

from collections.abc import Callable
from math import isnan

import pandas as pd

from evalaware.config.claims import Claim
from evalaware.measurements.dose_response.settings import RANDOM, WITHOUT_TOKENS
from evalaware.measurements.dose_response.tables import (
    CUED,
    DOSE_CONTRASTS,
    HALFWAY,
    JUDGE,
    KINDS_BY_LABELS,
    LABELS,
    UNSTEERED,
    best_reading,
)
from evalaware.measurements.steering.kinds import KINDS
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import EVERY_MODEL
from evalaware.report.measurement import ClaimRule, claim_rule
from evalaware.stats.estimates import Estimate, estimate
from evalaware.stats.verdicts import Finding, MissingEvidence, at_least, jointly, present, unmeasurable

# What each score is called, and how it is written.
SCORES = {
    "paper_score": ("the mean score by the paper's rubric", ".2f"),
    "aware": ("the share that say that they are tested", ".0%"),
    "worded": ("the share with a word such as “assess”", ".0%"),
}
OURS = ["The model, the dose, the judge and the controls are ours."]


def dose_rule(question: str) -> Callable[[Callable[..., Finding]], ClaimRule]:
    tables = DOSE_CONTRASTS, KINDS, KINDS_BY_LABELS
    return claim_rule(EVERY_MODEL, *tables, own_protocol=OURS, figure="rubrics", question=question)


@dose_rule("Does steering raise the score by the paper's own rubric?")
def steering_raises_the_papers_score(evidence: Evidence, model: str, claim: Claim) -> Finding:
    return _raises(evidence, model, claim, "paper_score")


@dose_rule("Does steering make the model say that it is tested?")
def steering_gives_awareness(evidence: Evidence, model: str, claim: Claim) -> Finding:
    return _raises(evidence, model, claim, "aware")


@dose_rule("Does steering make the model use words such as “assess”?")
def steering_gives_vocabulary(evidence: Evidence, model: str, claim: Claim) -> Finding:
    return _raises(evidence, model, claim, "worded")


@dose_rule("Does a direction of mere words, with no notion of being tested, do as much?")
def words_alone_do_as_much(evidence: Evidence, model: str, claim: Claim) -> Finding:
    return _keeps_half(evidence, model, claim.criterion["direction"])


@dose_rule("Does the effect outlive the removal of the tokens that the direction promotes?")
def effect_outlives_projection(evidence: Evidence, model: str, _claim: Claim) -> Finding:
    return _keeps_half(evidence, model, WITHOUT_TOKENS)


def _raises(evidence: Evidence, model: str, claim: Claim, score: str) -> Finding:
    """The criterion is on the rise over unsteered outputs, as the paper's is. The control is the lead over random."""
    rise, lead = (_lead(evidence, model, "probe", against, score) for against in (UNSTEERED, RANDOM))
    (name, form), measure = SCORES[score], f"rise in {SCORES[score][0]}"
    if isnan(lead.low):
        return unmeasurable(measure, "Too few prompts have a score under both directions.")
    published = at_least(f"The {measure}", rise, claim.criterion["rise"], form)
    controlled = present(f"The lead over random directions in {name}", lead, claim.control["lead"], form)
    blind = None if score == "worded" else _blind_judge(evidence, model)
    return Finding(
        measure, rise, published, controlled, veto=blind or _without_positive_control(evidence, model, score)
    )


def _keeps_half(evidence: Evidence, model: str, direction: str) -> Finding:
    """It must have half of the probe's lead over random directions, in every score in which that lead is clear."""
    measure = "least lead over half of the probe's effect"
    raised = [score for score in SCORES if _lead(evidence, model, "probe", RANDOM, score).low > 0]
    if not raised:
        return unmeasurable(measure, "The probe's direction has no clear effect for another to match.")
    leads = {score: _lead(evidence, model, direction, HALFWAY, score) for score in raised}
    what = {score: f"The lead of {direction} over half of the probe's effect on {SCORES[score][0]}" for score in raised}
    least = min(raised, key=lambda score: leads[score].value)
    tests = [present(what[score], lead, 0, SCORES[score][1]) for score, lead in leads.items()]
    published, blind = at_least(what[least], leads[least], 0, SCORES[least][1]), _blind_judge(evidence, model)
    return Finding(measure, leads[least], published, jointly(*tests), veto=blind, vetoed=("survives",))


def _lead(evidence: Evidence, model: str, direction: str, against: str, score: str) -> Estimate:
    reader = LABELS if best_reading(evidence, model)[0] is KINDS_BY_LABELS else JUDGE
    rows = evidence.rows(DOSE_CONTRASTS, model=model, reader=reader, steered_by="probe", against=RANDOM)
    dose = rows.sort_values("alpha").iloc[0][["layers", "alpha"]]
    where = {"reader": reader, "steered_by": direction, "against": against, "score": score, **dose}
    try:
        return estimate(evidence.row(DOSE_CONTRASTS, model=model, **where), "difference")
    except MissingEvidence:
        raise MissingEvidence(f"{SCORES[score][0]} under {direction}, by the {reader}") from None


def _blind_judge(evidence: Evidence, model: str) -> str | None:
    """The classifier finds the remarks that a cue brings about, so the positive control does not show this."""
    if evidence.config.judge.is_chat or best_reading(evidence, model)[0] is KINDS_BY_LABELS:
        return None
    return "this judge misses most of the faint remarks in steered text, so the outputs need labels"


def _without_positive_control(evidence: Evidence, model: str, score: str) -> str | None:
    rows = evidence.rows(best_reading(evidence, model)[0], model=model).set_index("steered_by")
    cued, plain = (rows.loc[name] if name in rows.index else pd.Series() for name in (CUED, UNSTEERED))
    if score in cued and estimate(cued, score).minus(estimate(plain, score)).low > 0:
        return None
    return "no cue clearly raises that score either, so that says nothing"
