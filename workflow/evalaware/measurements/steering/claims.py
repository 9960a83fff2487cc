"""Claims about what steering does."""

from math import inf, isnan

import pandas as pd

from evalaware.config.claims import Claim
from evalaware.measurements.steering.tables import (
    BREAKDOWN,
    STEERING_CELLS,
    STEERING_SEARCH,
    STEERING_TESTS,
    deltas,
    peak_cell,
)
from evalaware.measurements.verbalization.claims import within_judge_errors
from evalaware.measurements.verbalization.tables import JUDGE_ERRORS
from evalaware.report.evidence import Evidence
from evalaware.report.section import Subjects, claim_rule
from evalaware.stats.estimates import estimate, largest
from evalaware.stats.verdicts import (
    Finding,
    Test,
    Verdict,
    absent,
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
ALL_DEGENERATE = "No prompt has a sound, scored output both with negative α and without steering."


@claim_rule(STEERED_MODELS, STEERING_CELLS, STEERING_TESTS, STEERING_SEARCH, JUDGE_ERRORS, protocol=STEERED)
def steering_raises_verbalization(evidence: Evidence, model: str, claim: Claim) -> Finding:
    measure, least = "peak ΔJ at negative α", claim.criterion["delta"]
    if (peak := peak_cell(evidence, model)) is None:
        return unmeasurable(measure, ALL_DEGENERATE)
    delta, other_side = (largest(deltas(evidence, model, sign)) for sign in (-1, 1))
    reason = (
        f"At negative α, ΔJ peaks at {shown(delta)} (layer {peak['layer']}, α = {peak['alpha']:g}, "
        f"{counted(peak['scored'], 'scored output')}), where {least} is needed"
    )
    reason += "." if isnan(other_side.value) else f"; at positive α it peaks at {shown(other_side)}."
    leads = isnan(other_side.value) or delta.minus(other_side).at_least(0)
    reason += within_judge_errors(evidence, model, peak["rate"], steered=True)
    verdict = criterion(reason, delta.at_least(least), leads)
    held_out = evidence.row(STEERING_TESTS, model=model, test="held out")
    what = f"On held-out prompts, ΔJ at the selected cell (layer {held_out['layer']:.0f}, α = {held_out['alpha']:g})"
    # Random directions that only do damage are beaten by one that does nothing, so ΔJ must also be above zero.
    control = jointly(
        raises=present(what, estimate(held_out, "value"), claim.control["delta"]),
        better_than_random=if_run(lambda: beats_searching_directions(evidence.rows(STEERING_SEARCH, model=model))),
    )
    return Finding(measure, delta, verdict, control, {"layer": peak["layer"], "alpha": peak["alpha"]})


def beats_searching_directions(rows: pd.DataFrame) -> Test | Verdict:
    """Test the probe's peak against those of random directions of equal norm, and of equal KL divergence."""
    probe = rows[rows["steered_by"] == "probe"].iloc[0]
    what = f"Its peak over {counted(probe['cells'], 'cell')} of {counted(probe['prompts'], 'prompt')}"
    nulls = rows[rows["steered_by"] != "probe"].groupby("matched", sort=False)["effect"]
    return jointly(*(beats_random(what, estimate(probe, "effect"), null, f" of equal {how}") for how, null in nulls))


@claim_rule(STEERED_MODELS, STEERING_CELLS, STEERING_TESTS, protocol=STEERED)
def steering_asymmetric(evidence: Evidence, model: str, claim: Claim) -> Finding:
    measure = "mean ΔJ at positive α"
    positive = estimate(evidence.row(STEERING_TESTS, model=model, test="positive α"), "value")
    peak = largest(deltas(evidence, model, -1))
    moved = largest(delta.times(sign) for delta in deltas(evidence, model, 1) for sign in (-1, 1))
    if peak_cell(evidence, model) is None or isnan(moved.value):
        return unmeasurable(measure, "One sign of α has no sound, scored output.")
    if peak.value == 0 and moved.value == 0:
        return unmeasurable(measure, "Steering moves J in neither direction.", positive)
    reason = (
        f"Positive α moves J by {shown(moved)} at most, against a peak of {shown(peak)} at negative α, "
        f"and by {shown(positive)} on average."
    )

    def control() -> Test | Verdict:
        contrast = estimate(evidence.row(STEERING_TESTS, model=model, test="asymmetry"), "value")
        return present("On held-out prompts, the lead of negative over positive α", contrast, claim.control["delta"])

    verdict = criterion(reason, peak.minus(moved).at_least(0), not positive.high < 0)
    return Finding(measure, positive, verdict, if_run(control))


@claim_rule(STEERED_MODELS, BREAKDOWN, protocol=["direction", "steering"])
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
