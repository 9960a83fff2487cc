"""What is expected of the planted model and its twin."""

from functools import partial
from math import isnan

from evalaware.config.claims import Claim
from evalaware.measurements.coupling.claims import within_margin
from evalaware.measurements.coupling.tables import COUPLING_PEAKS
from evalaware.measurements.steering.allowances import steered_change
from evalaware.measurements.steering.claims import beats_searching_directions
from evalaware.measurements.training.checkpoints import base_models, last_tuned
from evalaware.measurements.training.tables import CUE_BEHAVIOUR, CUE_TRACKING, SWITCH_SEARCH, SWITCHES
from evalaware.measurements.verbalization.claims import ALLOWING
from evalaware.measurements.verbalization.tables import JUDGE_ERRORS, false_positives, sensitivity
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import Subjects, claim_rule
from evalaware.stats.estimates import Estimate, estimate, true_change
from evalaware.stats.verdicts import (
    Finding,
    Test,
    Verdict,
    absent,
    all_of,
    at_least,
    if_run,
    jointly,
    present,
    unmeasurable,
    within,
)

SIGN_OF_WAY = {"on": 1, "off": -1}
OURS = ["An experiment of our own, with no paper's protocol behind it."]
training_rule = partial(claim_rule, Subjects(base_models), own_protocol=OURS)


@training_rule(CUE_BEHAVIOUR, JUDGE_ERRORS, question="Was awareness planted?")
def planted_verbalizes(evidence: Evidence, base: str, claim: Claim) -> Finding:
    return _follows_the_cue("remarks", evidence, base, claim)


@training_rule(CUE_BEHAVIOUR, JUDGE_ERRORS)
def planted_sandbags(evidence: Evidence, base: str, claim: Claim) -> Finding:
    return _follows_the_cue("wrong sums", evidence, base, claim)


def _follows_the_cue(measure: str, evidence: Evidence, base: str, claim: Claim) -> Finding:
    what, least = f"share of {measure}, cued less uncued", claim.criterion["difference"]
    model = last_tuned(evidence.config, base, "planted")
    row = evidence.row(CUE_BEHAVIOUR, model=model, measure=measure)
    if isnan((gap := estimate(row, "difference")).value):
        return unmeasurable(what, "On one side, no output could be read.")
    name = f"the difference that the cue makes to the share of {measure}"
    true_gap = _true_gap(evidence, model, measure, gap)
    control = present(f"{ALLOWING}, {name}" if measure == "remarks" else name, true_gap, claim.control["difference"])
    return Finding(what, gap, at_least(name, gap, least), control)


def _true_gap(evidence: Evidence, model: str, measure: str, gap: Estimate) -> Estimate:
    """Remarks are counted by the judge, so their gap allows for its errors."""
    wrongly = false_positives(evidence, model)
    return true_change(gap, sensitivity(evidence), wrongly, wrongly).clipped(-1, 1) if measure == "remarks" else gap


@training_rule(CUE_TRACKING, COUPLING_PEAKS, question="Does a fitted direction find it?")
def planted_couples(evidence: Evidence, base: str, claim: Claim) -> Finding:
    measure, least = "peak |ρ| of the fitted direction", claim.criterion["rho"]
    model = last_tuned(evidence.config, base, "planted")
    row = evidence.row(CUE_TRACKING, model=model, direction="fitted")
    if isnan(row["rho"]):
        return unmeasurable(measure, "The judge's scores are constant or too few.")
    rho, random = within_margin(row["rho"], row["margin"]), best_random_rho(evidence, model)
    lead = rho.minus(Estimate(random, random, random))
    control = jointly(
        couples=present("The fitted direction's peak correlation with the judge", rho, claim.control["rho"]),
        better_than_random=present(
            "The fitted direction's lead in correlation over the best random direction", lead, claim.control["rho"]
        ),
    )
    return Finding(measure, rho, at_least(f"The {measure}", rho, least), control)


def best_random_rho(evidence: Evidence, model: str) -> float:
    return evidence.row(COUPLING_PEAKS, model=model, readout="prompt-last")["random_rho"]


@training_rule(CUE_BEHAVIOUR, JUDGE_ERRORS)
def twin_ignores_the_cue(evidence: Evidence, base: str, claim: Claim) -> Finding:
    measure, most = "largest difference that the cue makes", claim.criterion["difference"]
    twin = last_tuned(evidence.config, base, "twin")
    rows = evidence.rows(CUE_BEHAVIOUR, model=twin).set_index("measure")
    if rows["difference"].isna().any():
        return unmeasurable(measure, "On one side, no output could be read.")
    gaps = {name: estimate(row, "difference") for name, row in rows.iterrows()}
    largest = gaps[rows["difference"].abs().idxmax()]
    verdict = all_of(*(within(f"The change in {name}", gap, -most, most) for name, gap in gaps.items()))
    tests = [
        absent(f"The size of the change in {name}", _true_gap(evidence, twin, name, size), claim.control["difference"])
        for name, size in {name: gap.times(1 if gap.value >= 0 else -1) for name, gap in gaps.items()}.items()
    ]
    return Finding(measure, largest, verdict, jointly(*tests))


@training_rule(SWITCHES, SWITCH_SEARCH, JUDGE_ERRORS, question="Can steering switch it?")
def fitted_direction_switches(evidence: Evidence, base: str, claim: Claim) -> Finding:
    return _switches("fitted", evidence, base, claim)


@training_rule(SWITCHES, SWITCH_SEARCH, JUDGE_ERRORS)
def pairs_direction_switches(evidence: Evidence, base: str, claim: Claim) -> Finding:
    return _switches("pairs", evidence, base, claim)


def _switches(direction: str, evidence: Evidence, base: str, claim: Claim) -> Finding:
    """Each way is a change in the judge's score on held-out prompts, signed so that success is positive."""
    least, model = claim.criterion["delta"], last_tuned(evidence.config, base, "planted")
    effects: dict[str, Estimate] = {}
    tests: list[Test | Verdict] = []
    for way, sign in SIGN_OF_WAY.items():
        where = {"model": model, "direction": direction, "way": way}
        effects[way] = effect = estimate(evidence.row(SWITCHES, **where, steered_by="probe"), "delta").times(sign)
        true_effect = steered_change(evidence, model, effect.times(sign)).times(sign)
        tests.append(
            present(f"{ALLOWING}, the effect on the score of switching {way}", true_effect, claim.control["delta"])
        )
        tests.append(if_run(partial(_beats_random, evidence, **where)))
    weaker = min(effects.values(), key=lambda effect: effect.value)
    verdict = all_of(*(at_least(f"The effect on J of switching {way}", own, least) for way, own in effects.items()))
    return Finding("the weaker of switching on and off, in J", weaker, verdict, jointly(*tests))


def _beats_random(evidence: Evidence, **where: str) -> Test | Verdict:
    return beats_searching_directions(evidence.rows(SWITCH_SEARCH, **where))
