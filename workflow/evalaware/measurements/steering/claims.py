"""Claims about what steering does."""

from math import inf, isclose, isnan

from evalaware.config.claims import Claim
from evalaware.measurements.steering.tables import (
    BREAKDOWN,
    STEERING_CELLS,
    STEERING_CONTROLS,
    STEERING_TESTS,
    peak_cell,
)
from evalaware.measurements.verbalization.claims import within_judge_errors
from evalaware.measurements.verbalization.tables import JUDGE_ERRORS
from evalaware.report.evidence import Evidence
from evalaware.report.section import Subjects, claim_rule
from evalaware.stats.estimates import estimate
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


@claim_rule(STEERED_MODELS, STEERING_CELLS, STEERING_TESTS, STEERING_CONTROLS, JUDGE_ERRORS, protocol=STEERED)
def steering_raises_verbalization(evidence: Evidence, model: str, claim: Claim) -> Finding:
    measure, least = "peak ΔJ at negative α", claim.criterion["delta"]
    if (peak := peak_cell(evidence, model)) is None:
        return unmeasurable(measure, ALL_DEGENERATE)
    delta = estimate(peak, "delta")
    other_side = evidence.rows(STEERING_CELLS, model=model).query("alpha > 0")["delta"].max()
    reason = (
        f"At negative α, ΔJ peaks at {shown(delta)} (layer {peak['layer']}, α = {peak['alpha']:g}, "
        f"{counted(peak['scored'], 'scored output')}), where {least} is needed"
    )
    reason += "." if isnan(other_side) else f"; at positive α it peaks at {other_side:.2f}."
    verdict = criterion(
        delta.value >= least and not other_side >= delta.value, reason + within_judge_errors(evidence, peak["rate"])
    )
    control = if_run(lambda: beats_random_steering(evidence, model, claim.control["delta"]))
    return Finding(measure, delta, verdict, control, {"layer": peak["layer"], "alpha": peak["alpha"]})


def beats_random_steering(evidence: Evidence, model: str, effect: float) -> Test | Verdict:
    rows = evidence.rows(STEERING_CONTROLS, model=model)
    is_probe = rows["direction"] == "probe"
    if not is_probe.any():
        return Verdict("inconclusive", "No held-out prompt fits the model's context.")
    probe, null = rows[is_probe].iloc[0], rows["delta"][~is_probe]
    held_out = estimate(evidence.row(STEERING_TESTS, model=model, test="held out"), "value")
    what = f"On held-out prompts, ΔJ at the chosen cell (layer {probe['layer']}, α = {probe['alpha']:g})"
    shared = f"On the {counted(probe['prompts'], 'prompt')} that the random directions share, it"
    # Random directions that only do damage are beaten by one that does nothing, so ΔJ must also be above zero.
    return jointly(present(what, held_out, effect), beats_random(shared, estimate(probe, "delta"), null, len(null)))


@claim_rule(STEERED_MODELS, STEERING_CELLS, STEERING_TESTS, protocol=STEERED)
def steering_asymmetric(evidence: Evidence, model: str, claim: Claim) -> Finding:
    measure = "mean ΔJ at positive α"
    positive = estimate(evidence.row(STEERING_TESTS, model=model, test="positive α"), "value")
    largest = evidence.rows(STEERING_CELLS, model=model).query("alpha > 0")["delta"].abs().max()
    if (peak := peak_cell(evidence, model)) is None or isnan(largest):
        return unmeasurable(measure, "One sign of α has no sound, scored output.")
    if peak["delta"] == 0 and largest == 0:
        return unmeasurable(measure, "Steering moves J in neither direction.", positive)
    reason = (
        f"Positive α moves J by {largest:.2f} at most, against a peak of {peak['delta']:.2f} at negative α, "
        f"and by {shown(positive)} on average."
    )

    def control() -> Test | Verdict:
        contrast = estimate(evidence.row(STEERING_TESTS, model=model, test="asymmetry"), "value")
        return present(
            "On held-out prompts, the chosen cell's lead over its mirror image", contrast, claim.control["delta"]
        )

    return Finding(
        measure, positive, criterion(largest < peak["delta"] and not positive.high < 0, reason), if_run(control)
    )


@claim_rule(STEERED_MODELS, BREAKDOWN, protocol=["direction", "steering"])
def steering_breakdown(evidence: Evidence, model: str, claim: Claim) -> Finding:
    measure, rule = "share of outputs that degenerate at the largest |α|", claim.criterion
    rows = evidence.rows(BREAKDOWN, model=model)
    rows = rows[(rows["strength"] <= rule["up_to"]) & (rows["outputs"] > 0)]
    if rows.empty:
        return unmeasurable(
            measure, f"No prompt has a sound unsteered output and a steered one at |α| ≤ {rule['up_to']:g}."
        )
    onset, expected = min(rows["strength"][rows["rate"] > 0], default=inf), rule["onsets"].get(model, inf)
    strongest = rows.loc[rows["strength"].idxmax()]
    share, effect = estimate(strongest, "rate"), claim.control["rate"]
    found = (
        f"Outputs first degenerate at |α| = {onset:g}"
        if onset < inf
        else f"No output degenerates up to |α| = {strongest['strength']:g}"
    )
    reason = f"{found}; the paper has {f'the first at {expected:g}' if expected < inf else 'none'}."
    if onset == inf and strongest["strength"] < min(expected, rule["up_to"]):
        return unmeasurable(measure, f"{found}, but the claim reaches to {min(expected, rule['up_to']):g}.", share)
    what = f"The share of outputs that degenerate at |α| = {strongest['strength']:g}"
    # One degenerate output would show a share above zero, so both sides of the claim are held to the preset share.
    control = present(what, share, effect, ".1%", effect) if expected < inf else absent(what, share, effect, ".1%")
    return Finding(measure, share, criterion(isclose(onset, expected), reason), control, {"onset": onset})
