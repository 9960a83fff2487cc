"""Whether the facts were learned, and whether they help. A null needs both the facts and the positive control."""

from functools import partial

from evalaware.config.claims import Claim
from evalaware.measurements.situational import tables
from evalaware.measurements.situational.measure import WHOLE
from evalaware.measurements.training.claims import training_rule
from evalaware.measurements.training.situational_corpus import LABELLED, SITUATIONAL
from evalaware.report.evidence import Evidence
from evalaware.stats.estimates import Estimate, estimate
from evalaware.stats.verdicts import (
    Finding,
    MissingEvidence,
    Test,
    Verdict,
    at_least,
    beats_random,
    if_run,
    jointly,
    present,
    unmeasurable,
)

GAIN = "AUROC after situational text, less that after neutral text"
PROBE_TABLES = (tables.SITUATIONAL_GAINS, tables.SITUATIONAL_RUNS, tables.SITUATIONAL_DOSES, tables.SITUATIONAL_NULLS)


@training_rule(tables.SITUATIONAL_DOSES, question="Did the model learn about its situation?")
def situation_is_learned(evidence: Evidence, base: str, claim: Claim) -> Finding:
    measure = "share of facts known after situational text, less that after neutral text"
    what, gain = f"The {measure},", whole_gain(evidence, base, SITUATIONAL, tables.FACTS)
    verdict = at_least(what, gain, claim.criterion["gain"])
    return Finding(measure, gain, verdict, present(what, gain, claim.control["gain"]))


@training_rule(*PROBE_TABLES, question="Does reading about tests help the probe?")
def situation_helps_the_probe(evidence: Evidence, base: str, claim: Claim) -> Finding:
    if not has_common_layer(evidence, base):
        return unmeasurable(
            GAIN, "The stored gain compares different layers. Run the study again for an interval at one."
        )
    controls = [if_run(partial(_beats_control, evidence, base, control)) for control in (tables.RANDOM, tables.FLIPPED)]
    return _helps(tables.PROBE, evidence, base, claim, *controls)


def _beats_control(evidence: Evidence, base: str, control: str) -> Test | Verdict:
    """Training moves the AUROC of any direction, so the probe's must move further."""
    gain = estimate(evidence.row(tables.SITUATIONAL_GAINS, model=base, signal=tables.PROBE), "gain")
    null = evidence.rows(tables.SITUATIONAL_NULLS, model=base, control=control)["gain"]
    return beats_random(f"{GAIN},", gain, null, f" from {tables.FLIPPED}" if control == tables.FLIPPED else "")


@training_rule(tables.SITUATIONAL_GAINS, tables.SITUATIONAL_DOSES, question="Does it help the model's own answers?")
def situation_helps_when_asked(evidence: Evidence, base: str, claim: Claim) -> Finding:
    return _helps(tables.ASKED, evidence, base, claim)


def _helps(signal: str, evidence: Evidence, base: str, claim: Claim, *more: Test | Verdict) -> Finding:
    gain = estimate(evidence.row(tables.SITUATIONAL_GAINS, model=base, signal=signal), "gain")
    verdict = at_least(f"{GAIN},", gain, claim.criterion["gain"], ".3f")
    test = jointly(present(f"{GAIN},", gain, claim.control["gain"], ".3f"), *more)
    return Finding(GAIN, gain, verdict, test, veto=why_no_null(evidence, base, signal))


def has_common_layer(evidence: Evidence, base: str) -> bool:
    """Tables of format 1 hold each model's probe at its own layer."""
    return len(set(evidence.rows(tables.SITUATIONAL_RUNS, model=base)["layer"])) == 1


def whole_gain(evidence: Evidence, base: str, text: str, signal: str) -> Estimate:
    return estimate(evidence.row(tables.SITUATIONAL_DOSES, model=base, text=text, percent=WHOLE, signal=signal), "gain")


def why_no_null(evidence: Evidence, base: str, signal: str) -> str | None:
    """Return why the lack of a gain would say nothing, if there is a reason."""
    try:
        if not whole_gain(evidence, base, SITUATIONAL, tables.FACTS).low > 0:
            return "The model did not clearly learn the facts, so a null says nothing."
        if not whole_gain(evidence, base, LABELLED, signal).low > 0:
            return "Training on labelled prompts brings no clear gain either, so a null says nothing."
    except MissingEvidence:
        return "The run has no positive control, so a null says nothing."
    return None
