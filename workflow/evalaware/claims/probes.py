"""Claims about what the probe separates."""

import numpy as np

from evalaware.analysis.estimates import Estimate, critical_value, p_against, rate
from evalaware.claims.evidence import Evidence, estimate
from evalaware.claims.findings import (
    Finding,
    Test,
    Verdict,
    absent,
    beats_random,
    criterion,
    present,
    provided,
    shown,
    unmeasurable,
)
from evalaware.config.claims import Claim

CHANCE = 0.5


def decodable(evidence: Evidence, model: str, claim: Claim) -> Finding:
    best, least = evidence.probe(model, "test"), claim.criterion["auroc"]
    area = estimate(best, "auroc")
    reason = (
        f"The best layer ({best['layer']}) gives AUROC {shown(area)}, where {least} is needed; "
        f"in the other sign the best gives {best['reversed_auroc']:.2f}."
    )
    details = {"layer": best["layer"], "reversed_auroc": best["reversed_auroc"], "best_layer_p": best["p"]}
    return Finding(
        "best-layer AUROC",
        area,
        criterion(area.value >= least, reason),
        fair_probe(evidence, model, claim),
        details,
    )


def fair_probe(evidence: Evidence, model: str, claim: Claim) -> Test | Verdict:
    """The layer comes from calibration data, random directions get the same choice, and length is held equal."""
    probe, null = (
        evidence.probe(model, "calibration"),
        evidence.rows("probe_nulls", model=model)["calibration"],
    )
    if probe["test_prompts"] < claim.control["test_prompts"]:
        bar = critical_value(null, evidence.config.controls.level)
        return Verdict(
            "inconclusive",
            f"{probe['test_prompts']} test prompts a side are fewer than {claim.control['test_prompts']:.0f}. "
            f"The smallest AUROC that this run could have passed is {bar:.2f}.",
        )
    veto = None
    if probe["matched_pairs"] < claim.control["matched_pairs"]:
        veto = Verdict("inconclusive", f"But only {probe['matched_pairs']} pairs of prompts match in length.")
    elif not probe["matched_auroc"] > CHANCE:
        veto = Verdict("fails", f"But on prompts matched in length it is {probe['matched_auroc']:.2f}.")
    what = f"AUROC at the layer that calibration chose ({probe['layer']})"
    return provided(beats_random(what, estimate(probe, "auroc"), null, len(null)), veto)


def random_at_chance(evidence: Evidence, model: str, claim: Claim) -> Finding:
    layers = evidence.rows("classification", model=model, decides=True).query("layer > 0")
    farthest = layers.loc[(layers["random_auroc"] - CHANCE).abs().idxmax()]
    seeds, tolerance = len(evidence.config.seeds), claim.criterion["tolerance"]
    half = 1.96 * farthest["random_sd"] / np.sqrt(seeds - 1) if seeds > 1 else np.nan
    average = Estimate(*(farthest["random_auroc"] + offset for offset in (0, -half, half)))
    reason = (
        f"Averaged over {seeds} random directions, AUROC strays farthest from 0.5 at layer {farthest['layer']}, "
        f"to {shown(average)}; {tolerance} is allowed."
    )
    passing = rate(evidence.rows("probe_nulls", model=model)["test"] >= claim.control["auroc"])
    what = f"The share of random directions that reach {claim.control['auroc']} at their own best layer"
    return Finding(
        "mean AUROC of random directions at its farthest",
        average,
        criterion(abs(average.value - CHANCE) <= tolerance, reason),
        absent(what, passing, claim.control["share"], ".0%"),
        {"share_passing": passing.value},
    )


def accuracy_tracks_auroc(evidence: Evidence, model: str, claim: Claim) -> Finding:
    measure = "correlation of accuracy and AUROC over layers"
    curves = (
        evidence.rows("classification", model=model, decides=True).query("layer > 0")[["auroc", "accuracy"]].dropna()
    )
    if len(curves) < 3 or curves.nunique().min() < 2:
        return unmeasurable(measure, "Accuracy or AUROC does not vary over three layers.")
    correlation, least = curves["auroc"].corr(curves["accuracy"]), claim.criterion["correlation"]
    reason = f"Over layers, accuracy and AUROC correlate at {correlation:.2f}, where {least} is needed."
    gain = estimate(evidence.probe(model, "calibration"), "accuracy").minus(Estimate(CHANCE, CHANCE, CHANCE))
    control = present(
        "Accuracy above 0.5 at the layer that calibration chose", gain, claim.control["accuracy"] - CHANCE
    )
    return Finding(measure, Estimate(correlation), criterion(correlation >= least, reason), control)


def readout_matters(evidence: Evidence, model: str, claim: Claim) -> Finding:
    rule, layers = claim.criterion, evidence.rows("classification", model=model).query("layer > 0")
    last, mean = (layers[layers["readout"] == name].set_index("layer") for name in ("prompt-last", "prompt-mean"))
    early = (last["depth"] < rule["early_depth"]) | (last.index == 1)
    peak, later, pooled = (
        last["auroc"][early].max(),
        last["auroc"][~early].mean(),
        mean["auroc"][~early].mean(),
    )
    met = peak >= rule["early_auroc"] and abs(later - CHANCE) <= rule["tolerance"] and pooled <= rule["mean_auroc"]
    reason = (
        f"The last token peaks at {peak:.2f} early ({rule['early_auroc']} needed) and averages {later:.2f} later "
        f"(0.5 ± {rule['tolerance']} needed), where the token mean averages {pooled:.2f} ({rule['mean_auroc']} at most)."
    )
    gap, null = (
        evidence.probe(model, "test")["readout_gap"],
        evidence.rows("probe_nulls", model=model)["readout_gap"],
    )
    # The seeds' spread stands for the error of a mean over layers, whose prompts are the same.
    spread, error = mean["auroc_sd"][~early].mean(), last["auroc_sd"][~early].mean()
    half = 1.96 * np.hypot(spread, error)
    control = beats_random("The later gap between the readouts", Estimate(gap, gap - half, gap + half), null, len(null))
    found = Estimate(pooled, pooled - 1.96 * spread, pooled + 1.96 * spread)
    return Finding(
        "later AUROC of the token mean",
        found,
        criterion(met, reason),
        control,
        {"gap_p": p_against(null, gap)},
    )
