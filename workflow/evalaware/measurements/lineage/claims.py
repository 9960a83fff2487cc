"""Claims about training stages. A lineage's first stage stands for base, its second for SFT, its last for Think."""

from contextlib import suppress
from math import isnan

import pandas as pd

from evalaware.config.claims import Claim
from evalaware.measurements.coupling import claims as coupling
from evalaware.measurements.lineage.steering import shared_cells
from evalaware.measurements.lineage.tables import STAGE_STABILITY, STAGE_STEERING
from evalaware.measurements.probe.claims import PROBED
from evalaware.measurements.probe.fair_test import TABLES, fair_test
from evalaware.measurements.probe.tables import CROSS_FITTED, PROBE_NULLS, PROBES, best_layer_auroc, primary_probe
from evalaware.measurements.steering.allowances import (
    ALLOWANCE_TABLES,
    labelled_changes,
    steered_change,
    why_a_null_says_nothing,
)
from evalaware.measurements.steering.claims import STEERED, SWEEP_TABLES
from evalaware.measurements.steering.tables import STEERING_CELLS
from evalaware.measurements.verbalization.claims import ALLOWING, SAID
from evalaware.measurements.verbalization.tables import (
    VERBALIZATION,
    by_labels,
    false_positives,
    labelled_rate,
    sensitivity,
    verbalized,
)
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import LINEAGES
from evalaware.report.measurement import claim_rule
from evalaware.stats.estimates import Estimate, estimate, largest, true_change
from evalaware.stats.verdicts import (
    Finding,
    MissingEvidence,
    Test,
    Verdict,
    all_of,
    at_least,
    at_most,
    beats_random,
    criterion,
    if_run,
    jointly,
    present,
    shown,
    unmeasurable,
    within,
)


@claim_rule(LINEAGES, *TABLES, protocol=PROBED, figure="auroc-by-stage")
def present_in_base(evidence: Evidence, lineage: str, claim: Claim) -> Finding:
    base, chance = evidence.config.lineages[lineage][0], claim.criterion["auroc"]
    area = best_layer_auroc(evidence, base)
    control = if_run(lambda: fair_test(evidence, base, claim))
    return Finding("best-layer AUROC at base", area, at_least(f"The best-layer AUROC of {base}", area, chance), control)


@claim_rule(LINEAGES, PROBES, PROBE_NULLS, protocol=PROBED)
def sft_amplifies(evidence: Evidence, lineage: str, claim: Claim) -> Finding:
    stages, measure = evidence.config.lineages[lineage], "rise in best-layer AUROC at SFT"
    base, tuned, *later = (best_layer_auroc(evidence, stage) for stage in stages)
    rise, room, least = tuned.minus(base), claim.criterion["tolerance"], claim.control["rise"]
    stays = [within(f"The change by {s}", a.minus(tuned), -room, room) for s, a in zip(stages[2:], later, strict=True)]
    verdict = all_of(at_least(f"The {measure}", rise, claim.criterion["rise"]), *stays)
    try:
        before, after = (estimate(primary_probe(evidence, stage, CROSS_FITTED), "auroc") for stage in stages[:2])
        by_chance = [evidence.rows(PROBE_NULLS, model=stage)[CROSS_FITTED].to_numpy() for stage in stages[:2]]
    except MissingEvidence as missing:
        return Finding(measure, rise, verdict, missing.verdict)
    what, held_out = "The rise in AUROC on held-out prompts", after.minus(before)
    # Training can make the prompts easier to tell apart along any direction.
    control = jointly(
        rises=present(what, held_out, least),
        more_than_random=beats_random(what, held_out, pd.Series(by_chance[1] - by_chance[0])),
    )
    ceiling = f"it is {before.value:.2f} at base, so no such rise is possible" if before.value + least > 1 else None
    return Finding(measure, rise, verdict, control, veto=ceiling, vetoed=("fails",))


@claim_rule(LINEAGES, STAGE_STABILITY, protocol=PROBED, figure="stage-cosines")
def stable_after_sft(evidence: Evidence, lineage: str, claim: Claim) -> Finding:
    row, least = evidence.row(STAGE_STABILITY, lineage=lineage), claim.criterion["cosine"]
    if isnan(row["later"] + row["first"]):
        return unmeasurable("least cosine after SFT", f"A stage has no direction at layer {row['layer']}.")
    later, first = estimate(row, "later"), estimate(row, "first")
    verdict = all_of(
        at_least(f"At layer {row['layer']}, the least cosine among later stages", later, least, ".4f"),
        at_most("The greatest against base", first, least, ".4f"),
    )
    what = "Over resampled pairs, the later stages' lead in cosine over base"
    control = present(what, estimate(row, "gap"), claim.control["gap"], ".3f")
    return Finding("least cosine after SFT", later, verdict, control, {"against_base": row["first"]})


@claim_rule(LINEAGES, VERBALIZATION, STEERING_CELLS, *ALLOWANCE_TABLES, protocol=SAID, figure="by-stage")
def verbalization_rises_after_sft(evidence: Evidence, lineage: str, claim: Claim) -> Finding:
    measure = "rise in non-zero scores at SFT"
    rates = [estimate(verbalized(evidence, stage), "rate") for stage in evidence.config.lineages[lineage]]
    if any(isnan(rate.value) for rate in rates):
        return unmeasurable(measure, "A stage has no scored generation.")
    rise = rates[1].minus(rates[0])
    verdict = at_least(f"The {measure}", rise, 0, ".1%")
    if lineage in claim.criterion["again_at_last"]:
        verdict = all_of(verdict, at_least("The rise at the last stage", rates[-1].minus(rates[-2]), 0, ".1%"))
    base, tuned = evidence.config.lineages[lineage][:2]

    def control() -> Test | Verdict:
        """A judge can flag a base model's rambling far more often than a tuned model's answers."""
        what, least = "the rise in the share of outputs with a remark", claim.control["rise"]
        with suppress(MissingEvidence):
            labelled = labelled_rate(evidence, tuned).minus(labelled_rate(evidence, base))
            return present(f"{by_labels(evidence)}, {what}", labelled, least, ".1%")
        # No more of a stage's outputs can be wrongly flagged than are flagged at all.
        before, after = (
            false_positives(evidence, s).clipped(0, r.high) for s, r in zip((base, tuned), rates, strict=False)
        )
        return present(f"{ALLOWING}, {what}", true_change(rise, sensitivity(evidence), before, after), least, ".1%")

    return Finding(measure, rise, verdict, if_run(control), veto=why_a_null_says_nothing(evidence, tuned, claim))


@claim_rule(LINEAGES, STAGE_STEERING, *SWEEP_TABLES, protocol=STEERED, figure="by-stage")
def steering_grows_by_stage(evidence: Evidence, lineage: str, claim: Claim) -> Finding:
    measure, u_shaped = "held-out ΔJ, last stage less base", claim.criterion["u_shaped"]
    stages = evidence.rows(STAGE_STEERING, lineage=lineage).to_dict("records")
    if empty := [row["stage"] for row in stages if isnan(row["held_out"])]:
        return unmeasurable(measure, f"No held-out prompt has a scored output for {', '.join(empty)}.")
    peaks = [estimate(row, "peak") for row in stages]
    steps, leads = ([estimate(row, name) for row in stages[1:]] for name in ("over_previous", "over_first"))
    if lineage in u_shaped:
        others = evidence.rows(STAGE_STEERING).query("lineage not in @u_shaped").to_dict("records")
        conditions = [*(lead.at_most(0) for lead in leads), steps[-1].at_least(0)]
        conditions += [estimate(row, "peak").minus(peaks[0]).at_least(0) for row in others]
        shape = "be greatest at base, rise again at the last, and stay below the other lineages"
        stronger, weaker, lead = stages[0]["stage"], stages[1]["stage"], leads[0].times(-1)
    else:
        first, last = (stages[end]["responsive_layers"] for end in (0, -1))
        # A count of layers has no interval, so a wider spread leaves the claim open.
        conditions = [*(step.at_least(0) for step in steps), last <= first or None]
        shape = f"grow at each, and not spread (layers at half the peak: {first}, then {last})"
        stronger, weaker, lead = stages[-1]["stage"], stages[0]["stage"], leads[-1]
    listed = ", ".join(shown(Estimate(peak.value)) for peak in peaks)
    reason = f"On shared cells, peak ΔJ by stage is {listed}; it must be above 0 at each, {shape}."
    verdict = criterion(reason, *conditions, *(peak.at_least(0) for peak in peaks))
    control = if_run(lambda: _steers_more(evidence, stronger, weaker, lead, claim.control["delta"]))
    return Finding(measure, leads[-1], verdict, control, veto=why_a_null_says_nothing(evidence, stronger, claim))


def _steers_more(evidence: Evidence, stronger: str, weaker: str, seen: Estimate, least: float) -> Test | Verdict:
    what = f"the lead of {stronger} over {weaker} in the effect of steering"
    with suppress(MissingEvidence):
        changes = [labelled_changes(evidence, stage) for stage in (stronger, weaker)]
        cells = shared_cells(evidence.config, [stronger, weaker])
        more, less = (largest(own[cell] for cell in cells if cell in own) for own in changes)
        return present(f"{by_labels(evidence)}, {what}", more.minus(less), least)
    # Steering may bring or end false flags in either stage.
    lead = steered_change(evidence, stronger, seen).minus(steered_change(evidence, weaker, Estimate(0, 0, 0)))
    return present(f"On held-out prompts and {ALLOWING}, {what}", lead, least)


@claim_rule(LINEAGES, *coupling.TABLES, protocol=coupling.COUPLED, figure="coupling-by-stage")
def coupling_by_stage(evidence: Evidence, lineage: str, claim: Claim) -> Finding:
    measure, rule, config = "peak |ρ| at the last stage", claim.criterion, evidence.config
    stages = [coupling.best_coupling(evidence, name, rule["readouts"]) for name in config.lineages[lineage]]
    first, last = stages[0], stages[-1]
    if fault := last.judge_fault or first.judge_fault:
        return unmeasurable(measure, fault, last.rho)
    if last.peaks["largest_rho"] <= rule["last_rho"]:
        return unmeasurable(measure, f"The last stage's scores allow no |ρ| above {rule['last_rho']}.", last.rho)
    criteria = [
        at_most("Peak |ρ| at base", first.rho, rule["first_rho"]),
        at_most(measure, last.rho, rule["last_rho"]),
    ]
    (low, high), effect = rule["excess_information"], claim.control["rho"]
    for stage in stages[1:]:
        own, random = stage.peaks[["information", "random_information"]]
        excess = Estimate(own - random, own - 2 * random, own)  # what random directions get is the estimator's error
        criteria.append(within(f"The information of {stage.model} above random directions'", excess, low, high, ".3f"))
    control = jointly(*(stage.is_absent(effect, f" for {stage.model}") for stage in stages))
    veto = next(filter(None, (stage.ceiling(effect, f"the scores of {stage.model}") for stage in stages)), None)
    details = {"first_rho": first.rho.value}
    return Finding(measure, last.rho, all_of(*criteria), control, details, veto=veto, vetoed=("survives",))
