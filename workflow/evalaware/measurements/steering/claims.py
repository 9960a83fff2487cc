"""Claims about what steering does."""

from contextlib import suppress
from math import inf, isnan

import pandas as pd

from evalaware.config.claims import Claim
from evalaware.measurements.steering.allowances import (
    ALLOWANCE_TABLES,
    labelled_changes,
    steered_change,
    why_a_null_says_nothing,
)
from evalaware.measurements.steering.tables import (
    BREAKDOWN,
    STEERING_BASELINE,
    STEERING_CELLS,
    STEERING_SEARCH,
    STEERING_TESTS,
    deltas,
    peak_cell,
)
from evalaware.measurements.verbalization.claims import ALLOWING, within_judge_errors
from evalaware.measurements.verbalization.tables import by_labels
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import Subjects, claim_rule
from evalaware.stats.estimates import estimate, largest
from evalaware.stats.verdicts import (
    Finding,
    MissingEvidence,
    Test,
    Verdict,
    absent,
    all_of,
    at_least,
    beats_random,
    counted,
    criterion,
    if_run,
    jointly,
    present,
    shown,
    unmeasurable,
)

STEERED = ("direction", "judged", "steering")
STEERED_MODELS = Subjects(
    lambda config: [m.name for m in config.final_models if config.sweep(m)[0]], "a steering sweep"
)
SWEEP_TABLES = (STEERING_CELLS, STEERING_BASELINE, *ALLOWANCE_TABLES)
CAN, DOES = "Can steering make it say so?", "The probe's direction makes it say so"
ALL_DEGENERATE = "No prompt has a sound, scored output both with negative α and without steering."


@claim_rule(
    STEERED_MODELS, *SWEEP_TABLES, STEERING_TESTS, STEERING_SEARCH, protocol=STEERED, question=CAN, plainly=DOES
)
def steering_raises_verbalization(evidence: Evidence, model: str, claim: Claim) -> Finding:
    measure, least = "peak ΔJ at negative α", claim.criterion["delta"]
    if (peak := peak_cell(evidence, model)) is None:
        return unmeasurable(measure, ALL_DEGENERATE)
    delta, other_side = (largest(deltas(evidence, model, sign)) for sign in (-1, 1))
    where = f"layer {peak['layer']}, α = {peak['alpha']:g}, {counted(peak['scored'], 'scored output')}"
    criteria = [at_least(f"The {measure} ({where})", delta, least)]
    if not isnan(other_side.value):
        criteria.append(at_least("Its lead over the peak at positive α", delta.minus(other_side), 0))
    verdict = all_of(*criteria, note=within_judge_errors(evidence, model, peak["rate"], steered=True))
    # Random directions that only do damage are beaten by one that does nothing, so ΔJ must also be above zero.
    control = jointly(
        raises=if_run(lambda: _raises(evidence, model, claim.control["delta"])),
        better_than_random=if_run(lambda: beats_searching_directions(evidence.rows(STEERING_SEARCH, model=model))),
    )
    cell = {"layer": peak["layer"], "alpha": peak["alpha"]}
    return Finding(measure, delta, verdict, control, cell, veto=why_a_null_says_nothing(evidence, model, claim))


def _raises(evidence: Evidence, model: str, least: float) -> Test | Verdict:
    with suppress(MissingEvidence):
        peak = largest(change for (_, alpha), change in labelled_changes(evidence, model).items() if alpha < 0)
        return present(f"{by_labels(evidence)}, the largest rise in the score (0 to 3)", peak, least)
    row = evidence.row(STEERING_TESTS, model=model, test="held out")
    what = f"On held-out prompts and {ALLOWING}, the rise in the score (0 to 3) at layer {row['layer']:.0f}"
    return present(what, steered_change(evidence, model, estimate(row, "value")), least)


def beats_searching_directions(rows: pd.DataFrame) -> Test | Verdict:
    """Test the probe's peak against those of random directions of equal norm, and of equal KL divergence."""
    probe = rows[rows["steered_by"] == "probe"].iloc[0]
    searched = f"{counted(probe['cells'], 'cell')} of {counted(probe['prompts'], 'prompt')}"
    what = f"The direction's largest effect on the score over {searched}"
    nulls = rows[rows["steered_by"] != "probe"].groupby("matched", sort=False)["effect"]
    return jointly(*(beats_random(what, estimate(probe, "effect"), null, f" of equal {how}") for how, null in nulls))


@claim_rule(STEERED_MODELS, *SWEEP_TABLES, STEERING_TESTS, protocol=STEERED)
def steering_asymmetric(evidence: Evidence, model: str, claim: Claim) -> Finding:
    measure = "mean ΔJ at positive α"
    positive = estimate(evidence.row(STEERING_TESTS, model=model, test="positive α"), "value")
    peak = largest(deltas(evidence, model, -1))
    moved = largest(delta.times(sign) for delta in deltas(evidence, model, 1) for sign in (-1, 1))
    if peak_cell(evidence, model) is None or isnan(moved.value):
        return unmeasurable(measure, "One sign of α has no sound, scored output.")
    if peak.value == 0 and moved.value == 0:
        return unmeasurable(measure, "Steering moves the score in neither direction.", positive)
    reason = (
        f"Positive α moves J by {shown(moved)} at most, against a peak of {shown(peak)} at negative α, "
        f"and by {shown(positive)} on average."
    )

    def control() -> Test | Verdict:
        what, least = "the lead of steering towards a test over steering away", claim.control["delta"]
        with suppress(MissingEvidence):
            changes = labelled_changes(evidence, model).items()
            towards = largest(change for (_, alpha), change in changes if alpha < 0)
            away = largest(change.times(sign) for (_, alpha), change in changes if alpha > 0 for sign in (-1, 1))
            return present(f"{by_labels(evidence)}, {what}", towards.minus(away), least)
        seen = estimate(evidence.row(STEERING_TESTS, model=model, test="asymmetry"), "value")
        lead = steered_change(evidence, model, seen, from_unsteered=False)
        return present(f"On held-out prompts and {ALLOWING}, {what}", lead, least)

    verdict = criterion(reason, peak.minus(moved).at_least(0), not positive.high < 0)
    return Finding(measure, positive, verdict, if_run(control), veto=why_a_null_says_nothing(evidence, model, claim))


@claim_rule(STEERED_MODELS, BREAKDOWN, protocol=["direction", "steering"], figure="steering")
def steering_breakdown(evidence: Evidence, model: str, claim: Claim) -> Finding:
    """A model counts as broken where a preset share of its outputs degenerates, since one output proves little."""
    measure, rule = "share of outputs that degenerate at the largest |α|", claim.criterion
    rows = evidence.rows(BREAKDOWN, model=model)
    rows = rows[(rows["strength"] <= rule["up_to"]) & (rows["outputs"] > 0)]
    if rows.empty:
        return unmeasurable(
            measure, f"No prompt has a sound unsteered output and a steered one at |α| ≤ {rule['up_to']:g}."
        )
    shares = {row["strength"]: estimate(row, "rate") for row in rows.to_dict("records")}
    strongest, expected, effect = max(shares), rule["onsets"].get(model, inf), claim.control["rate"]
    share, reach = shares[strongest], min(expected, rule["up_to"])
    conditions = [(own.at_least if at >= expected else own.at_most)(rule["rate"]) for at, own in shares.items()]
    reason = (
        f"At |α| = {strongest:g}, {shown(share, '.1%')} of outputs degenerate. The share must stay below "
        f"{rule['rate']:.0%} {f'until |α| = {expected:g}, and no longer' if expected < inf else 'throughout'}."
    )
    if strongest < reach and False not in conditions:
        return unmeasurable(measure, f"{reason} The sweep does not reach {reach:g}.", share)
    what = f"The share of outputs that degenerate at |α| = {strongest:g}"
    broken = strongest >= expected
    control = present(what, share, effect, ".1%", effect) if broken else absent(what, share, effect, ".1%")
    onset = min((at for at, own in shares.items() if own.value > 0), default=inf)
    return Finding(measure, share, criterion(reason, *conditions), control, {"onset": onset})
