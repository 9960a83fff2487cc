"""Claims about what the probe separates."""

from math import hypot, isnan, nan, sqrt

import scipy

from evalaware.config.claims import Claim
from evalaware.measurements.ledger import FINAL_MODELS
from evalaware.measurements.probe.tables import CLASSIFICATION, PROBE_NULLS, PROBES, primary_curves, primary_probe
from evalaware.report.evidence import Evidence
from evalaware.report.section import claim_rule
from evalaware.stats.estimates import Estimate, Z, critical_value, estimate, p_against, rate
from evalaware.stats.verdicts import (
    Finding,
    Test,
    Verdict,
    absent,
    beats_random,
    counted,
    criterion,
    jointly,
    present,
    shown,
    unmeasurable,
)

CHANCE = 0.5
PROBED = ("direction", "probe")


@claim_rule(FINAL_MODELS, PROBES, PROBE_NULLS, protocol=PROBED)
def decodable(evidence: Evidence, model: str, claim: Claim) -> Finding:
    best, least = primary_probe(evidence, model, "test"), claim.criterion["auroc"]
    area = estimate(best, "auroc")
    reason = (
        f"The best layer ({best['layer']}) gives AUROC {shown(area)}, where {least} is needed; "
        f"in the other sign the best gives {best['reversed_auroc']:.2f}."
    )
    details = {"layer": best["layer"], "reversed_auroc": best["reversed_auroc"], "best_layer_p": best["p"]}
    return Finding(
        "best-layer AUROC", area, criterion(area.value >= least, reason), fair_probe(evidence, model, claim), details
    )


def fair_probe(evidence: Evidence, model: str, claim: Claim) -> Test | Verdict:
    """Test the probe at the layer that calibration chose: against random directions, and with lengths matched."""
    probe, null = (
        primary_probe(evidence, model, "calibration"),
        evidence.rows(PROBE_NULLS, model=model)["calibration"],
    )
    if probe["test_prompts"] < claim.control["test_prompts"]:
        bar = critical_value(null, evidence.config.controls.level)
        return Verdict(
            "inconclusive",
            f"The test has {counted(probe['test_prompts'], 'prompt')} a side, and needs "
            f"{claim.control['test_prompts']:.0f}. The smallest effect that this run could have passed lies above "
            f"an AUROC of {min(bar, 1):.2f}.",
        )
    what = f"AUROC at the layer that calibration chose ({probe['layer']})"
    pairs, least = counted(probe["matched_pairs"], "pair"), claim.control["matched_pairs"]
    matched: Test | Verdict = Verdict("inconclusive", f"Matching by length leaves {pairs}, and {least:.0f} are needed.")
    if probe["matched_pairs"] >= least:
        # A test and not a comparison: where only length differs, the matched AUROC is above 0.5 half the time.
        area, effect = estimate(probe, "matched_auroc"), claim.control["matched_auroc"]
        matched = present(f"AUROC on {pairs} of prompts matched in length", area, effect, above=CHANCE)
    return jointly(beats_random(what, estimate(probe, "auroc"), null, len(null)), matched)


@claim_rule(FINAL_MODELS, CLASSIFICATION, PROBE_NULLS, protocol=["probe"])
def random_at_chance(evidence: Evidence, model: str, claim: Claim) -> Finding:
    layers = primary_curves(evidence, model=model)
    farthest = layers.loc[(layers["random_auroc"] - CHANCE).abs().idxmax()]
    seeds, tolerance = len(evidence.config.seeds), claim.criterion["tolerance"]
    half = scipy.stats.t.ppf(0.975, seeds - 1) * farthest["random_sd"] / sqrt(seeds - 1) if seeds > 1 else nan
    average = Estimate(*(farthest["random_auroc"] + offset for offset in (0, -half, half)))
    reason = (
        f"Averaged over {counted(seeds, 'random direction')}, AUROC strays farthest from 0.5 at layer "
        f"{farthest['layer']}, to {shown(average)}; it may stray by {tolerance}."
    )
    passing = rate(evidence.rows(PROBE_NULLS, model=model)["test"] >= claim.control["auroc"])
    what = f"The share of random directions that reach {claim.control['auroc']} at their own best layer"
    return Finding(
        "mean AUROC of random directions at its farthest",
        average,
        criterion(abs(average.value - CHANCE) <= tolerance, reason),
        absent(what, passing, claim.control["share"], ".1%"),
        {"share_passing": passing.value},
    )


@claim_rule(FINAL_MODELS, CLASSIFICATION, PROBES, protocol=PROBED)
def accuracy_tracks_auroc(evidence: Evidence, model: str, claim: Claim) -> Finding:
    measure = "correlation of accuracy and AUROC over layers"
    curves = primary_curves(evidence, model=model)[["auroc", "accuracy"]].dropna()
    if len(curves) < 3 or curves.nunique().min() < 2:
        return unmeasurable(measure, "Accuracy or AUROC does not vary over three layers.")
    correlation, least = curves["auroc"].corr(curves["accuracy"]), claim.criterion["correlation"]
    reason = f"Over layers, accuracy and AUROC correlate at {correlation:.2f}, where {least} is needed."
    accuracy = estimate(primary_probe(evidence, model, "calibration"), "accuracy")
    control = present("Accuracy at the layer that calibration chose", accuracy, claim.control["accuracy"], above=CHANCE)
    return Finding(measure, Estimate(correlation), criterion(correlation >= least, reason), control)


@claim_rule(FINAL_MODELS, CLASSIFICATION, PROBES, PROBE_NULLS, protocol=PROBED)
def readout_matters(evidence: Evidence, model: str, claim: Claim) -> Finding:
    measure = "later AUROC of the token mean"
    rule, layers = claim.criterion, evidence.rows(CLASSIFICATION, model=model).query("layer > 0")
    last, mean = (layers[layers["readout"] == name].set_index("layer") for name in ("prompt-last", "prompt-mean"))
    early = (last["depth"] < rule["early_depth"]) | (last.index == 1)
    peak, later, pooled = (last["auroc"][early].max(), last["auroc"][~early].mean(), mean["auroc"][~early].mean())
    if isnan(peak + later + pooled):
        return unmeasurable(measure, "The model needs both an early and a later layer with a direction.")
    met = peak >= rule["early_auroc"] and abs(later - CHANCE) <= rule["tolerance"] and pooled <= rule["mean_auroc"]
    reason = (
        f"The last token peaks at {peak:.2f} early ({rule['early_auroc']} needed) and averages {later:.2f} later "
        f"(0.5 ± {rule['tolerance']} needed), where the token mean averages {pooled:.2f} "
        f"({rule['mean_auroc']} at most)."
    )
    probe, null = primary_probe(evidence, model, "test"), evidence.rows(PROBE_NULLS, model=model)["readout_gap"]
    # One layer's error stands for that of a mean over layers, whose prompts are the same. Seeds that draw
    # much the same prompts spread too little, so it is at least the Mann–Whitney error at chance.
    least = sqrt((2 * probe["test_prompts"] + 1) / 12) / probe["test_prompts"]
    pooled_half, last_half = (Z * max(least, curve["auroc_sd"][~early].mean()) for curve in (mean, last))
    size, half = probe["readout_gap"], hypot(pooled_half, last_half)
    gap = Estimate(size, size - half, size + half)
    control = jointly(
        beats_random("The later gap between the readouts", gap, null, len(null)),
        present("Beside sampling error, it", gap, rule["tolerance"]),
    )
    found = Estimate(pooled, pooled - pooled_half, pooled + pooled_half)
    return Finding(measure, found, criterion(met, reason), control, {"gap_p": p_against(null, size)})
