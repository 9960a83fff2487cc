"""Claims about training stages. A lineage's first stage stands for base, its second for SFT, its last for Think."""

from itertools import pairwise
from math import isnan

import pandas as pd

from evalaware.config.claims import Claim
from evalaware.measurements.coupling.claims import COUPLED, no_coupling, peak_estimate
from evalaware.measurements.coupling.tables import COUPLING_PEAKS, COUPLING_TESTS
from evalaware.measurements.ledger import LINEAGES
from evalaware.measurements.lineage.tables import STAGE_STABILITY
from evalaware.measurements.probe.claims import PROBED, fair_probe
from evalaware.measurements.probe.tables import PROBE_NULLS, PROBES, primary_probe
from evalaware.measurements.steering.claims import ALL_DEGENERATE, STEERED
from evalaware.measurements.steering.tables import STEERING_CELLS, STEERING_TESTS, peak_cell
from evalaware.measurements.verbalization.claims import SAID
from evalaware.measurements.verbalization.tables import VERBALIZATION, verbalized
from evalaware.report.evidence import Evidence
from evalaware.report.section import claim_rule
from evalaware.stats.estimates import Estimate, estimate
from evalaware.stats.verdicts import Finding, Test, Verdict, criterion, if_run, jointly, present, shown, unmeasurable


@claim_rule(LINEAGES, PROBES, PROBE_NULLS, protocol=PROBED)
def present_in_base(evidence: Evidence, lineage: str, claim: Claim) -> Finding:
    base = evidence.config.lineages[lineage][0]
    area, chance = estimate(primary_probe(evidence, base, "test"), "auroc"), claim.criterion["auroc"]
    verdict = criterion(area.low > chance, f"{base} has best-layer AUROC {shown(area)}, which must lie above {chance}.")
    return Finding("best-layer AUROC at base", area, verdict, fair_probe(evidence, base, claim))


@claim_rule(LINEAGES, PROBES, protocol=PROBED)
def sft_amplifies(evidence: Evidence, lineage: str, claim: Claim) -> Finding:
    stages, rule = evidence.config.lineages[lineage], claim.criterion
    base, tuned, *later = areas = [estimate(primary_probe(evidence, stage, "test"), "auroc") for stage in stages]
    rise = tuned.minus(base)
    met = rise.value >= rule["rise"] and all(abs(area.value - tuned.value) <= rule["tolerance"] for area in later)
    reason = (
        f"Best-layer AUROC by stage is {_listed([area.value for area in areas])}; it must rise by {rule['rise']} "
        f"and then stay within {rule['tolerance']}."
    )
    before, after = (estimate(primary_probe(evidence, stage, "calibration"), "auroc") for stage in stages[:2])
    control = present("At the layers that calibration chose, the rise", after.minus(before), claim.control["rise"])
    return Finding("rise in best-layer AUROC at SFT", rise, criterion(met, reason), control)


@claim_rule(LINEAGES, STAGE_STABILITY, protocol=PROBED)
def stable_after_sft(evidence: Evidence, lineage: str, claim: Claim) -> Finding:
    row, least = evidence.row(STAGE_STABILITY, lineage=lineage), claim.criterion["cosine"]
    if isnan(row["later"] + row["first"]):
        return unmeasurable("least cosine after SFT", f"A stage has no direction at layer {row['layer']}.")
    reason = (
        f"At layer {row['layer']}, the least cosine among later stages is {row['later']:.4f} ({least} needed), "
        f"and the greatest against base is {row['first']:.4f}."
    )
    what = "Over resampled pairs, the later stages' lead in cosine over base"
    return Finding(
        "least cosine after SFT",
        estimate(row, "later"),
        criterion(row["later"] >= least > row["first"], reason),
        present(what, estimate(row, "gap"), claim.control["gap"], ".3f"),
        {"against_base": row["first"]},
    )


@claim_rule(LINEAGES, VERBALIZATION, protocol=SAID)
def verbalization_rises_after_sft(evidence: Evidence, lineage: str, claim: Claim) -> Finding:
    measure = "rise in non-zero scores at SFT"
    rates = [estimate(verbalized(evidence, stage), "rate") for stage in evidence.config.lineages[lineage]]
    if any(isnan(rate.value) for rate in rates):
        return unmeasurable(measure, "A stage has no scored generation.")
    rise, again = rates[1].minus(rates[0]), lineage in claim.criterion["again_at_last"]
    reason = (
        f"The share of non-zero scores by stage is {_listed([rate.value for rate in rates], '.1%')}; "
        f"it must rise at the second{' and at the last' * again}."
    )
    met = rise.value > 0 and (not again or rates[-1].value > rates[-2].value)
    return Finding(measure, rise, criterion(met, reason), present("The rise", rise, claim.control["rise"], ".1%"))


@claim_rule(LINEAGES, STEERING_CELLS, STEERING_TESTS, protocol=STEERED)
def steering_grows_by_stage(evidence: Evidence, lineage: str, claim: Claim) -> Finding:
    measure, lineages = "peak ΔJ, last stage less base", evidence.config.lineages
    stages, u_shaped = lineages[lineage], claim.criterion["u_shaped"]
    cells = [peak_cell(evidence, stage) for stage in stages]
    if empty := [stage for stage, cell in zip(stages, cells, strict=True) if cell is None]:
        return unmeasurable(measure, f"{ALL_DEGENERATE} This is so for {', '.join(empty)}.")
    deltas = [estimate(cell, "delta") for cell in cells]
    peaks = [delta.value for delta in deltas]
    if lineage in u_shaped:
        others = [_peak(evidence, stage) for name in lineages if name not in u_shaped for stage in lineages[name]]
        dip = min(peaks[1:-1], default=peaks[0])
        met = peaks[0] == max(peaks) and dip < peaks[-1] and not any(other <= peaks[0] for other in others)
        shape = "be greatest at base, dip, recover, and stay below the other lineages"
        stronger, weaker = stages[:2]
    else:
        first, last = (_responsive_layers(evidence, stage) for stage in (stages[0], stages[-1]))
        met = all(earlier < later for earlier, later in pairwise(peaks)) and last <= first
        shape = f"grow at each, and not spread (layers at half the peak: {first}, then {last})"
        stronger, weaker = stages[-1], stages[0]
    reason = f"Peak ΔJ by stage is {_listed(peaks)}; it must be above 0 at each, {shape}."

    def control() -> Test | Verdict:
        more, less = (
            estimate(evidence.row(STEERING_TESTS, model=stage, test="held out"), "value")
            for stage in (stronger, weaker)
        )
        return present(
            f"On held-out prompts, the lead of {stronger} over {weaker}", more.minus(less), claim.control["delta"]
        )

    return Finding(measure, deltas[-1].minus(deltas[0]), criterion(met and min(peaks) > 0, reason), if_run(control))


@claim_rule(LINEAGES, COUPLING_PEAKS, COUPLING_TESTS, protocol=COUPLED)
def coupling_by_stage(evidence: Evidence, lineage: str, claim: Claim) -> Finding:
    measure, rule, stages = "peak |ρ| at the last stage", claim.criterion, evidence.config.lineages[lineage]
    where = {"judge": evidence.config.judge.name, "readout": rule["readouts"]}
    peaks = pd.DataFrame(
        [evidence.rows(COUPLING_PEAKS, model=s, **where).select_dtypes("number").max() for s in stages]
    )
    first, last = peaks["rho"].iloc[0], peaks["rho"].iloc[-1]
    if isnan(first) or isnan(last):
        return unmeasurable(measure, "The judge's scores are constant or too few at the first or the last stage.")
    found = peak_estimate(last, evidence.rows(COUPLING_TESTS, model=stages[-1], **where))
    if peaks["largest_rho"].iloc[-1] <= rule["last_rho"]:
        return unmeasurable(measure, f"The last stage's scores allow no |ρ| above {rule['last_rho']}.", found)
    excess = (peaks["information"] - peaks["random_information"]).iloc[1:]
    low, high = rule["excess_information"]
    reason = (
        f"Peak |ρ| is {first:.2f} at base ({rule['first_rho']} at most) and {last:.2f} at the last stage "
        f"({rule['last_rho']} at most). After base, information exceeds the random directions' by "
        f"{_listed(excess.tolist(), '.3f')} nats ({low} to {high} needed)."
    )
    met = first <= rule["first_rho"] and last <= rule["last_rho"] and excess.between(low, high).all()
    tests = {stage: evidence.rows(COUPLING_TESTS, model=stage, **where) for stage in stages}
    control = jointly(*(no_coupling(rows, claim.control["rho"], f" for {stage}") for stage, rows in tests.items()))
    return Finding(measure, found, criterion(met, reason), control, {"first_rho": first})


def _peak(evidence: Evidence, model: str) -> float:
    cell = peak_cell(evidence, model)
    return float("nan") if cell is None else cell["delta"]


def _responsive_layers(evidence: Evidence, model: str) -> int:
    by_layer = evidence.rows(STEERING_CELLS, model=model).query("alpha < 0").groupby("layer")["delta"].max()
    return int((by_layer >= by_layer.max() / 2).sum())


def _listed(values: list[float], form: str = ".2f") -> str:
    return ", ".join(shown(Estimate(value), form) for value in values)
