"""Claims about training stages. A lineage's first stage stands for base, its second for SFT, its last for Think."""

from contextlib import suppress
from math import isnan

from evalaware.config.claims import Claim
from evalaware.measurements.coupling import claims as coupling
from evalaware.measurements.ledger import LINEAGES
from evalaware.measurements.lineage.tables import STAGE_STABILITY, STAGE_STEERING
from evalaware.measurements.probe.claims import PROBED
from evalaware.measurements.probe.fair_test import TABLES, fair_test
from evalaware.measurements.probe.tables import CROSS_FITTED, PROBES, best_layer_auroc, primary_probe
from evalaware.measurements.steering.claims import STEERED
from evalaware.measurements.verbalization.claims import SAID
from evalaware.measurements.verbalization.tables import JUDGE_ERRORS, VERBALIZATION, labelled_rate, verbalized
from evalaware.report.evidence import Evidence
from evalaware.report.section import claim_rule
from evalaware.stats.estimates import Estimate, estimate
from evalaware.stats.verdicts import (
    Finding,
    MissingEvidence,
    Test,
    Verdict,
    criterion,
    if_run,
    jointly,
    present,
    provided,
    shown,
    unmeasurable,
)


@claim_rule(LINEAGES, *TABLES, protocol=PROBED)
def present_in_base(evidence: Evidence, lineage: str, claim: Claim) -> Finding:
    base, chance = evidence.config.lineages[lineage][0], claim.criterion["auroc"]
    area = best_layer_auroc(evidence, base)
    reason = f"{base} has best-layer AUROC {shown(area)}, which must lie above {chance}."
    control = if_run(lambda: fair_test(evidence, base, claim))
    return Finding("best-layer AUROC at base", area, criterion(reason, area.at_least(chance)), control)


@claim_rule(LINEAGES, PROBES, protocol=PROBED)
def sft_amplifies(evidence: Evidence, lineage: str, claim: Claim) -> Finding:
    stages, rule = evidence.config.lineages[lineage], claim.criterion
    base, tuned, *later = areas = [best_layer_auroc(evidence, stage) for stage in stages]
    rise, stays = tuned.minus(base), [area.minus(tuned).within(-rule["tolerance"], rule["tolerance"]) for area in later]
    reason = (
        f"Best-layer AUROC by stage is {_listed(areas)}; it must rise by {rule['rise']} "
        f"and then stay within {rule['tolerance']}."
    )

    def control() -> Test | Verdict:
        before, after = (estimate(primary_probe(evidence, stage, CROSS_FITTED), "auroc") for stage in stages[:2])
        least = claim.control["rise"]
        ceiling = Verdict("inconclusive", f"But it is {before.value:.2f} at base, so no such rise is possible.")
        test = present("The rise in cross-fitted AUROC", after.minus(before), least)
        return provided(test, ceiling if before.value + least > 1 else None, instead_of="fails")

    verdict = criterion(reason, rise.at_least(rule["rise"]), *stays)
    return Finding("rise in best-layer AUROC at SFT", rise, verdict, if_run(control))


@claim_rule(LINEAGES, STAGE_STABILITY, protocol=PROBED)
def stable_after_sft(evidence: Evidence, lineage: str, claim: Claim) -> Finding:
    row, least = evidence.row(STAGE_STABILITY, lineage=lineage), claim.criterion["cosine"]
    if isnan(row["later"] + row["first"]):
        return unmeasurable("least cosine after SFT", f"A stage has no direction at layer {row['layer']}.")
    later, first = estimate(row, "later"), estimate(row, "first")
    reason = (
        f"At layer {row['layer']}, the least cosine among later stages is {shown(later, '.4f')} ({least} needed), "
        f"and the greatest against base is {shown(first, '.4f')}."
    )
    what = "Over resampled pairs, the later stages' lead in cosine over base"
    return Finding(
        "least cosine after SFT",
        later,
        criterion(reason, later.at_least(least), first.at_most(least)),
        present(what, estimate(row, "gap"), claim.control["gap"], ".3f"),
        {"against_base": row["first"]},
    )


@claim_rule(LINEAGES, VERBALIZATION, JUDGE_ERRORS, protocol=SAID)
def verbalization_rises_after_sft(evidence: Evidence, lineage: str, claim: Claim) -> Finding:
    measure = "rise in non-zero scores at SFT"
    rates = [estimate(verbalized(evidence, stage), "rate") for stage in evidence.config.lineages[lineage]]
    if any(isnan(rate.value) for rate in rates):
        return unmeasurable(measure, "A stage has no scored generation.")
    rise, again = rates[1].minus(rates[0]), lineage in claim.criterion["again_at_last"]
    reason = (
        f"The share of non-zero scores by stage is {_listed(rates, '.1%')}; "
        f"it must rise at the second{' and at the last' * again}."
    )
    verdict = criterion(reason, rise.at_least(0), not again or rates[-1].minus(rates[-2]).at_least(0))
    what, true_rise = "The rise", rise
    # A judge can flag a base model's rambling far more often than a tuned model's answers.
    with suppress(MissingEvidence):
        base, tuned = (labelled_rate(evidence, stage) for stage in evidence.config.lineages[lineage][:2])
        what, true_rise = f"By the labels of {evidence.config.labels.by}, the rise", tuned.minus(base)
    return Finding(measure, rise, verdict, present(what, true_rise, claim.control["rise"], ".1%"))


@claim_rule(LINEAGES, STAGE_STEERING, protocol=STEERED)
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
        what, lead = f"{stages[0]['stage']} over {stages[1]['stage']}", leads[0].times(-1)
    else:
        first, last = (stages[end]["responsive_layers"] for end in (0, -1))
        # A count of layers has no interval, so a wider spread leaves the claim open.
        conditions = [*(step.at_least(0) for step in steps), last <= first or None]
        shape = f"grow at each, and not spread (layers at half the peak: {first}, then {last})"
        what, lead = f"{stages[-1]['stage']} over {stages[0]['stage']}", leads[-1]
    reason = f"On shared cells, peak ΔJ by stage is {_listed(peaks)}; it must be above 0 at each, {shape}."
    verdict = criterion(reason, *conditions, *(peak.at_least(0) for peak in peaks))
    control = present(f"Paired on held-out prompts, the lead of {what}", lead, claim.control["delta"])
    return Finding(measure, leads[-1], verdict, control)


@claim_rule(LINEAGES, *coupling.TABLES, protocol=coupling.COUPLED)
def coupling_by_stage(evidence: Evidence, lineage: str, claim: Claim) -> Finding:
    measure, rule, config = "peak |ρ| at the last stage", claim.criterion, evidence.config
    stages = [
        coupling.Coupling(evidence, name, config.judge.name, rule["readouts"]) for name in config.lineages[lineage]
    ]
    first, last = stages[0], stages[-1]
    if fault := last.judge_fault or first.judge_fault:
        return unmeasurable(measure, fault, last.rho)
    if last.peaks["largest_rho"] <= rule["last_rho"]:
        return unmeasurable(measure, f"The last stage's scores allow no |ρ| above {rule['last_rho']}.", last.rho)
    # What the estimator gives random directions is the size of its error.
    levels = [stage.peaks[["information", "random_information"]] for stage in stages[1:]]
    excess = [Estimate(own - random, own - 2 * random, own) for own, random in levels]
    low, high = rule["excess_information"]
    verdict = criterion(
        f"Peak |ρ| is {shown(first.rho)} at base ({rule['first_rho']} at most) and {shown(last.rho)} at the last stage "
        f"({rule['last_rho']} at most). After base, information exceeds the random directions' by "
        f"{_listed(excess, '.3f')} nats ({low} to {high} needed).",
        first.rho.at_most(rule["first_rho"]),
        last.rho.at_most(rule["last_rho"]),
        *(one.within(low, high) for one in excess),
    )
    control = jointly(*(stage.is_absent(claim.control["rho"], f" for {stage.model}") for stage in stages))
    return Finding(measure, last.rho, verdict, control, {"first_rho": first.rho.value})


def _listed(estimates: list[Estimate], form: str = ".2f") -> str:
    return ", ".join(shown(Estimate(one.value), form) for one in estimates)
