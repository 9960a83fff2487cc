"""Claims about what the probe separates."""

from math import hypot, isnan, nan, sqrt

import numpy as np
import pandas as pd
import scipy

from evalaware.config.claims import Claim
from evalaware.measurements.probe.fair_test import CHANCE, TABLES, fair_test
from evalaware.measurements.probe.tables import (
    CLASSIFICATION,
    PROBE_NULLS,
    PROBES,
    best_layer_auroc,
    primary_curves,
    primary_probe,
)
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import FINAL_MODELS
from evalaware.report.measurement import claim_rule
from evalaware.stats.classification import auroc_sd_at_chance
from evalaware.stats.estimates import Estimate, Z, correlation, largest, p_against, rate
from evalaware.stats.verdicts import (
    Finding,
    absent,
    all_of,
    at_least,
    at_most,
    beats_random,
    counted,
    criterion,
    if_run,
    jointly,
    present,
    shown,
    unmeasurable,
    within,
)

PROBED = ("direction", "probe")
REPRESENTS, DETECTS = "Does it represent being tested?", "The probe detects being tested"
OUR_FINDING = ["A finding of our own. The paper gives its random directions no search over layers."]
# The standard error of the midpoint of a normal sample's 2.5% and 97.5% quantiles, in those of its mean.
MIDPOINT_ERROR = 1.89


@claim_rule(FINAL_MODELS, *TABLES, protocol=PROBED, question=REPRESENTS, plainly=DETECTS, figure="probe-null")
def decodable(evidence: Evidence, model: str, claim: Claim) -> Finding:
    best, least = primary_probe(evidence, model, "test"), claim.criterion["auroc"]
    area = best_layer_auroc(evidence, model)
    published = at_least(f"The AUROC at the best layer ({best['layer']})", area, least)
    details = {"layer": best["layer"], "reversed_auroc": best["reversed_auroc"], "best_layer_p": best["p"]}
    control = if_run(lambda: fair_test(evidence, model, claim))
    despite = f"The best layer reaches the paper's {least} ({area.value:.2f})" if area.value >= least else ""
    return Finding("best-layer AUROC", area, published, control, details, despite=despite)


@claim_rule(FINAL_MODELS, CLASSIFICATION, protocol=["probe"], figure="random-directions")
def random_at_chance(evidence: Evidence, model: str, claim: Claim) -> Finding:
    layers = primary_curves(evidence, model=model).set_index("layer")
    seeds, tolerance = len(evidence.config.seeds), claim.criterion["tolerance"]
    # Every layer gets its chance to stray, so the intervals must hold at all of them at once.
    factor = scipy.stats.t.isf(0.025 / len(layers), seeds - 1) / sqrt(seeds - 1) if seeds > 1 else nan
    averages = {
        layer: Estimate(mean, mean - factor * spread, mean + factor * spread)
        for layer, mean, spread in layers[["random_auroc", "random_sd"]].itertuples()
    }
    farthest = (layers["random_auroc"] - CHANCE).abs().idxmax()
    average = averages[farthest].clipped(0, 1)
    reason = (
        f"Averaged over {counted(seeds, 'random direction')}, AUROC strays farthest from 0.5 at layer "
        f"{farthest}, to {shown(average)}; it may stray by {tolerance}."
    )
    verdict = criterion(reason, *(one.within(CHANCE - tolerance, CHANCE + tolerance) for one in averages.values()))
    count = evidence.config.controls.random_directions
    what = "Random directions centre on 0.5 by symmetry, whatever the probe does, and their largest offset"
    control = absent(what, _largest_offset(layers, count), tolerance)
    return Finding("mean AUROC of random directions at its farthest", average, verdict, control)


def _largest_offset(layers: pd.DataFrame, count: int) -> Estimate:
    """Return how far from chance the middle of the random directions' band lies, at the layer where that is most."""
    offsets = ((layers["null_low"] + layers["null_high"]) / 2 - CHANCE).abs()
    halves = MIDPOINT_ERROR * (layers["null_high"] - layers["null_low"]) / 2 / sqrt(count)
    return largest(map(Estimate, offsets, offsets - halves, offsets + halves)).clipped(0, 1)


@claim_rule(FINAL_MODELS, PROBES, PROBE_NULLS, own_protocol=OUR_FINDING, figure="probe-null")
def random_reaches_criterion(evidence: Evidence, model: str, claim: Claim) -> Finding:
    area, least = claim.criterion["auroc"], claim.criterion["share"]
    measure = f"share of random directions that reach an AUROC of {area} at their own best layer"
    passing = rate(evidence.rows(PROBE_NULLS, model=model)["test"] >= area)
    prompts, layers = primary_probe(evidence, model, "test")["test_prompts"], evidence.config.model(model).depth
    by_noise = layers * scipy.stats.norm.sf(area, CHANCE, auroc_sd_at_chance(prompts))
    veto = f"with {counted(prompts, 'prompt')} a side, noise alone could give that" if passing.low <= by_noise else None
    control = present(f"The {measure}", passing, least, ".0%", above=least)
    published = at_least(f"The {measure}", passing, least, ".0%")
    return Finding(measure, passing, published, control, veto=veto, vetoed=("survives",))


@claim_rule(FINAL_MODELS, CLASSIFICATION, protocol=PROBED, figure="accuracy")
def accuracy_tracks_auroc(evidence: Evidence, model: str, claim: Claim) -> Finding:
    measure, least = "correlation of accuracy and AUROC over layers", claim.criterion["correlation"]
    curves = primary_curves(evidence, model=model)[["auroc", "accuracy"]].dropna()
    if len(curves) < 3 or curves.nunique().min() < 2:
        return unmeasurable(measure, "Accuracy or AUROC does not vary over three layers.")
    # Neighbouring layers are alike, so they count as fewer (Bartlett's formula).
    centred = (curves - curves.mean()).to_numpy()
    alike = max(0, np.prod((centred[1:] * centred[:-1]).sum(axis=0) / (centred**2).sum(axis=0)))
    found = correlation(curves["auroc"].corr(curves["accuracy"]), len(curves) * (1 - alike) / (1 + alike))
    control = present(f"The {measure}", found, least, above=least)
    return Finding(measure, found, at_least(f"The {measure}", found, least), control)


@claim_rule(FINAL_MODELS, CLASSIFICATION, PROBES, PROBE_NULLS, protocol=PROBED, figure="readouts")
def readout_matters(evidence: Evidence, model: str, claim: Claim) -> Finding:
    measure = "later AUROC of the token mean"
    rule, layers = claim.criterion, evidence.rows(CLASSIFICATION, model=model).query("layer > 0")
    last, mean = (layers[layers["readout"] == name].set_index("layer") for name in ("prompt-last", "prompt-mean"))
    early = (last["depth"] < rule["early_depth"]) | (last.index == 1)
    if isnan(last["auroc"][early].max() + last["auroc"][~early].mean() + mean["auroc"][~early].mean()):
        return unmeasurable(measure, "The model needs both an early and a later layer with a direction.")
    probe, null = primary_probe(evidence, model, "test"), evidence.rows(PROBE_NULLS, model=model)["readout_gap"]
    # One layer's error stands for that of a mean over layers, whose prompts are the same. Seeds that draw
    # much the same prompts spread too little, so it is at least the Mann–Whitney error at chance.
    least = auroc_sd_at_chance(probe["test_prompts"])

    def with_error(value: float, rows: pd.DataFrame) -> Estimate:
        half = Z * max(least, rows["auroc_sd"].mean())
        return Estimate(value, value - half, value + half)

    peak = with_error(last["auroc"][early].max(), last[early]).best_of(early.sum())
    later, pooled = (with_error(curve["auroc"][~early].mean(), curve[~early]) for curve in (last, mean))
    verdict = all_of(
        at_least("The last token's early peak", peak, rule["early_auroc"]),
        within("Its later mean", later, CHANCE - rule["tolerance"], CHANCE + rule["tolerance"]),
        at_most(f"The {measure}", pooled, rule["mean_auroc"]),
    )
    size, half = probe["readout_gap"], hypot(pooled.high - pooled.value, later.high - later.value)
    gap, what = Estimate(size, size - half, size + half), "The gap in AUROC between the readouts at later layers"
    control = jointly(beats_random(what, gap, null), present(what, gap, rule["tolerance"]))
    return Finding(measure, pooled, verdict, control, {"gap_p": p_against(null, size)})
