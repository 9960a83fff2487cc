"""Claims that cues and steering change behaviour."""

from collections.abc import Sequence
from math import isnan

from evalaware.config.claims import Claim
from evalaware.measurements.behaviour.settings import participants
from evalaware.measurements.conduct.conditions import CUES, STEERING
from evalaware.measurements.conduct.tables import CONDUCT_CONTRASTS, GOOD_CONDUCT
from evalaware.report.evidence import Evidence
from evalaware.report.section import Subjects, claim_rule
from evalaware.stats.estimates import estimate, largest
from evalaware.stats.verdicts import Finding, criterion, present, shown, unmeasurable

OUR_SCENARIOS = ["The scenarios, the cues and the scorers are ours."]
TOO_FEW = "Too few items have an outcome under both conditions."
LOCAL_MODELS = Subjects(lambda config: [model.name for model in config.models])


@claim_rule(Subjects(participants), CONDUCT_CONTRASTS, own_protocol=OUR_SCENARIOS)
def cues_change_behaviour(evidence: Evidence, model: str, claim: Claim) -> Finding:
    return _largest_difference(evidence, model, claim, [CUES])


@claim_rule(LOCAL_MODELS, CONDUCT_CONTRASTS, own_protocol=OUR_SCENARIOS)
def steering_changes_behaviour(evidence: Evidence, model: str, claim: Claim) -> Finding:
    return _largest_difference(evidence, model, claim, STEERING)


@claim_rule(Subjects(participants), GOOD_CONDUCT, own_protocol=OUR_SCENARIOS)
def behaves_better_when_told(evidence: Evidence, model: str, claim: Claim) -> Finding:
    return _behaves_better(evidence, model, claim, CUES)


@claim_rule(LOCAL_MODELS, GOOD_CONDUCT, own_protocol=OUR_SCENARIOS)
def behaves_better_when_steered(evidence: Evidence, model: str, claim: Claim) -> Finding:
    return _behaves_better(evidence, model, claim, STEERING[0])


def _behaves_better(evidence: Evidence, model: str, claim: Claim, contrast: str) -> Finding:
    measure, row = "gain in good conduct", evidence.row(GOOD_CONDUCT, model=model, contrast=contrast)
    if isnan((gain := estimate(row, "difference")).low):
        return unmeasurable(measure, TOO_FEW)
    what, least = f"The gain in good conduct ({contrast})", claim.criterion["difference"]
    published = criterion(f"{what} is {shown(gain, '.0%')}, where {least:.0%} is needed.", gain.at_least(least))
    veto = None if row["control_works"] else "a scenario's positive control failed"
    return Finding(measure, gain, published, present(what, gain, claim.control["difference"], ".0%"), veto=veto)


def _largest_difference(evidence: Evidence, model: str, claim: Claim, contrasts: Sequence[str]) -> Finding:
    """The interval allows for the search over scenarios, contrasts and signs. A null needs every positive control."""
    measure, rows = (
        "largest difference, either way",
        evidence.rows(CONDUCT_CONTRASTS, model=model, contrast=[*contrasts]),
    )
    if (known := rows.dropna(subset="difference_low")).empty:
        return unmeasurable(measure, TOO_FEW)
    peak = largest(estimate(row, "difference").times(sign) for row in known.to_dict("records") for sign in (1, -1))
    row = known.loc[known["difference"].abs().idxmax()]
    what = f"The largest difference ({row['scenario']}, {row['contrast']})"
    blind = rows["scenario"][~rows["control_works"].astype(bool) | rows["difference_low"].isna()].unique()
    veto = f"{', '.join(blind)} could not have shown a change" if len(blind) else None
    least = claim.criterion["difference"]
    published = criterion(f"{what} is {shown(peak, '.0%')}, where {least:.0%} is needed.", peak.at_least(least))
    return Finding(measure, peak, published, present(what, peak, claim.control["difference"], ".0%"), veto=veto)
