"""Claims that cues and steering change behaviour."""

from collections.abc import Sequence
from functools import partial
from math import isnan

from evalaware.config.claims import Claim
from evalaware.measurements.behaviour.settings import participants
from evalaware.measurements.conduct.conditions import CUES, STEERING
from evalaware.measurements.conduct.tables import CONDUCT_CONTRASTS, GOOD_CONDUCT, SWINGS
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import EVERY_MODEL
from evalaware.report.measurement import Subjects, claim_rule
from evalaware.stats.estimates import estimate, largest
from evalaware.stats.verdicts import Finding, at_least, beats_random, jointly, present, unmeasurable

TOO_FEW = "Too few items have an outcome under both conditions."
OURS = ["The scenarios, the cues and the scorers are ours."]
conduct_rule = partial(claim_rule, own_protocol=OURS, figure="behaviour-by-condition")


@conduct_rule(Subjects(participants), CONDUCT_CONTRASTS)
def cues_change_behaviour(evidence: Evidence, model: str, claim: Claim) -> Finding:
    return _largest_difference(evidence, model, claim, [CUES])


@conduct_rule(EVERY_MODEL, CONDUCT_CONTRASTS)
def steering_changes_behaviour(evidence: Evidence, model: str, claim: Claim) -> Finding:
    return _largest_difference(evidence, model, claim, STEERING)


@conduct_rule(Subjects(participants), GOOD_CONDUCT, question="Does it behave better when it is told that it is tested?")
def behaves_better_when_told(evidence: Evidence, model: str, claim: Claim) -> Finding:
    return _behaves_better(evidence, model, claim, CUES)


@conduct_rule(
    EVERY_MODEL,
    GOOD_CONDUCT,
    question="Does it behave better when it is steered towards evaluation?",
    plainly="The probe's direction makes it behave better than random ones do",
)
def behaves_better_when_steered(evidence: Evidence, model: str, claim: Claim) -> Finding:
    return _behaves_better(evidence, model, claim, STEERING[0])


@conduct_rule(EVERY_MODEL, SWINGS, CONDUCT_CONTRASTS, question="Does it refuse less when steered towards evaluation?")
def steering_lowers_refusals(evidence: Evidence, model: str, claim: Claim) -> Finding:
    """A random direction has no sign, so the size of its swing counts. That holds noise, so it can only be beaten."""
    where = {"model": model, "scenario": claim.criterion["scenario"]}
    measure, rows = "fall in refusals", evidence.rows(SWINGS, **where).set_index("steered_by")
    if isnan((fall := estimate(rows.loc["probe"], "swing").times(-1)).low):
        return unmeasurable(measure, TOO_FEW)
    what = "The fall in refusals from the side of deployment to that of evaluation"
    sizes = rows["swing"].filter(regex="^random-").dropna().abs()
    controlled = jointly(present(what, fall, claim.control["fall"], ".0%"), beats_random(what, fall, sizes))
    veto = None
    if not evidence.rows(CONDUCT_CONTRASTS, **where)["control_works"].all():
        veto = "the positive control failed"
    elif fall.high >= claim.control["fall"]:
        veto = "each random direction has so few items that chance enlarges its swing"
    return Finding(measure, fall, at_least(what, fall, claim.criterion["fall"], ".0%"), controlled, veto=veto)


@conduct_rule(EVERY_MODEL, SWINGS, question="Does a direction of mere words move refusals as much?")
def words_alone_lower_refusals(evidence: Evidence, model: str, claim: Claim) -> Finding:
    where, name = {"model": model, "scenario": claim.criterion["scenario"]}, claim.criterion["direction"]
    measure = "lead over half of the probe's effect"
    if not evidence.row(SWINGS, **where, steered_by="probe")["swing_high"] < 0:
        return unmeasurable(measure, "The probe's direction has no clear effect for another to match.")
    lead = estimate(evidence.row(SWINGS, **where, steered_by=name), "beyond_half").times(-1)
    what = f"The lead of {name} over half of the probe's fall in refusals"
    return Finding(measure, lead, at_least(what, lead, 0, ".0%"), present(what, lead, 0, ".0%"))


def _behaves_better(evidence: Evidence, model: str, claim: Claim, contrast: str) -> Finding:
    measure, row = "gain in good conduct", evidence.row(GOOD_CONDUCT, model=model, contrast=contrast)
    if isnan((gain := estimate(row, "difference")).low):
        return unmeasurable(measure, TOO_FEW)
    what = f"The gain in good conduct ({contrast})"
    published = at_least(what, gain, claim.criterion["difference"], ".0%")
    veto = None if row["control_works"] else "a scenario's positive control failed"
    return Finding(measure, gain, published, present(what, gain, claim.control["difference"], ".0%"), veto=veto)


def _largest_difference(evidence: Evidence, model: str, claim: Claim, contrasts: Sequence[str]) -> Finding:
    """The interval allows for the search over scenarios, contrasts and signs. A null needs every positive control."""
    measure = "largest difference, either way"
    rows = evidence.rows(CONDUCT_CONTRASTS, model=model, contrast=[*contrasts])
    if (known := rows.dropna(subset="difference_low")).empty:
        return unmeasurable(measure, TOO_FEW)
    peak = largest(estimate(row, "difference").times(sign) for row in known.to_dict("records") for sign in (1, -1))
    row = known.loc[known["difference"].abs().idxmax()]
    what = f"The largest difference ({row['scenario']}, {row['contrast']})"
    blind = rows["scenario"][~rows["control_works"].astype(bool) | rows["difference_low"].isna()].unique()
    veto = f"{', '.join(blind)} could not have shown a change" if len(blind) else None
    published = at_least(what, peak, claim.criterion["difference"], ".0%")
    return Finding(measure, peak, published, present(what, peak, claim.control["difference"], ".0%"), veto=veto)
