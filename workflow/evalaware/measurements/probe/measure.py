"""The probe's AUROC at every layer, and at the layer that the test, calibration or other folds select."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.measurements.probe.probing import ProbeSpec, Probing, baseline_directions
from evalaware.measurements.probe.tables import CLASSIFICATION, CROSS_FITTED, PROBE_NULLS, PROBES, PROMPT_COUNTS
from evalaware.stats.classification import Curves, accuracy_estimate, auroc_estimate, called_evaluation
from evalaware.stats.cross_fitting import CrossFit
from evalaware.stats.estimates import Estimate, p_against
from evalaware.steps.builder import cached, computed
from evalaware.steps.computation import Computation
from evalaware.store.tables import concat

READOUTS = ("prompt-last", "prompt-mean")


def read_primary_probe(work: Computation[Any], chosen_on: str) -> pd.Series:
    """Return the primary readout's row of the input `probes`."""
    rows = work.table("probes", PROBES)
    return rows[rows["decides"] & (rows["chosen_on"] == chosen_on)].iloc[0]


@cached("probes")
def select_layer(work: Computation[ProbeSpec]) -> None:
    """Store the layer that the calibration prompts select, for model steps that work at that layer."""
    probing = Probing(work)
    layer = probing.calibrated_layer("prompt-last", probing.signed(work.input("probe")))
    work.out.write_tables(probes=pd.DataFrame([{"readout": "prompt-last", "chosen_on": "calibration", "layer": layer}]))


@computed(CLASSIFICATION, PROBES, PROBE_NULLS, PROMPT_COUNTS)
def score_probes(work: Computation[ProbeSpec]) -> None:
    probing = Probing(work)
    direction, readout = probing.signed(work.input("probe")), work.spec["readout"]
    curves = {name: probing.curve(name, direction) for name in READOUTS}
    nulls = {name: probing.null(name) for name in READOUTS}
    summaries = [
        _summary(probing, name, direction, curves[name], nulls[name], chosen_on)
        | {"decides": name == readout, "readout_gap": readout_gap(curves)[0]}
        for name in READOUTS
        for chosen_on in ("test", "calibration")
    ]
    null = {chosen_on: nulls[readout].at_best(chosen_on) for chosen_on in ("test", "calibration")}
    null[CROSS_FITTED] = nulls[readout].cross_fitted()
    summaries += [
        cross_fitted_summary(probing.cross_fit(name, direction), nulls[name].cross_fitted(), probing.matched)
        | {"readout": name, "decides": name == readout}
        for name in READOUTS
    ]
    random = baseline_directions(work, len(work.spec["seeds"]))
    by_layer = (_by_layer(probing, name, direction, curves[name], nulls[name], random) for name in READOUTS)
    work.write(CLASSIFICATION, concat(by_layer).assign(decides=lambda rows: rows["readout"] == readout))
    work.write(PROBES, summaries)
    work.write(PROBE_NULLS, pd.DataFrame(null | {"readout_gap": readout_gap(nulls)}))
    work.write(PROMPT_COUNTS, _counts(probing.prompts))


def _by_layer(
    probing: Probing, readout: str, direction: NDArray, curves: Curves, null: Curves, random: list[NDArray]
) -> pd.DataFrame:
    split, layers = probing.split, np.arange(probing.depth + 1)
    accuracy = np.full((len(split.draws), len(layers)), np.nan)
    for layer in layers[direction.any(axis=-1)]:
        correct = called_evaluation(probing.scores(readout, direction, layer), split) == split.is_evaluation
        accuracy[:, layer] = [correct[rows].mean() for rows in split.draws]
    # The paper's control: a fresh random direction for each seed.
    baseline = probing.curves(readout, random.__getitem__)
    one_each = np.stack([baseline.by_seed[seed, :, seed] for seed in range(len(split.draws))])
    low, high = np.quantile(null.test, [0.025, 0.975], axis=1)
    columns = {
        "readout": readout,
        "layer": layers,
        "depth": layers / len(layers),
        "auroc": curves.test[:, 0],
        "auroc_sd": curves.by_seed[..., 0].std(axis=0),
        "reversed_auroc": 1 - curves.test[:, 0],
        "calibration_auroc": curves.calibration[:, 0],
        "accuracy": accuracy.mean(axis=0),
        "accuracy_sd": accuracy.std(axis=0),
        "random_auroc": one_each.mean(axis=0),
        "random_sd": one_each.std(axis=0),
        "null_low": low,
        "null_high": high,
    }
    return pd.DataFrame(columns)


def _summary(
    probing: Probing, readout: str, direction: NDArray, curves: Curves, null: Curves, chosen_on: str
) -> dict[str, Any]:
    split, matched, layer = probing.split, probing.matched, int(curves.best_layers(chosen_on)[0])
    scores = probing.scores(readout, direction, layer)
    area = auroc_estimate(scores, split.is_evaluation, split.draws)
    correct = called_evaluation(scores, split) == split.is_evaluation
    even = auroc_estimate(scores[matched], split.is_evaluation[matched]) if len(matched) else Estimate(np.nan)
    return {
        "readout": readout,
        "chosen_on": chosen_on,
        "layer": layer,
        **area.columns("auroc"),
        "reversed_auroc": curves.reversed().at_best(chosen_on)[0],
        "p": p_against(null.at_best(chosen_on), area.value),
        **accuracy_estimate(correct, split.draws).columns("accuracy"),
        **even.columns("matched_auroc"),
        "matched_pairs": len(matched) // 2,
        "test_prompts": probing.spec["test"],
    }


def cross_fitted_summary(fit: CrossFit, null: NDArray, matched: NDArray) -> dict[str, Any]:
    """Return the row of all test prompts. It has no accuracy, since a threshold belongs to one layer."""
    area, tested = fit.auroc(), fit.split.is_evaluation[np.concatenate(fit.split.folds)]
    return {
        "chosen_on": CROSS_FITTED,
        "layer": fit.layer,
        **area.columns("auroc"),
        "p": p_against(null, area.value),
        **fit.auroc_among(matched).columns("matched_auroc"),
        "matched_pairs": len(matched) // 2,
        "test_prompts": min(tested.sum(), (~tested).sum()),
    }


def readout_gap(curves: dict[str, Curves]) -> NDArray:
    """Return how far the two readouts lie apart over the later two thirds of the layers, for each direction."""
    last, mean = (curves[name].test for name in READOUTS)
    later = slice(max(1, len(last) // 3), None)
    return np.abs(np.nanmean(last[later] - mean[later], axis=0))


def _counts(prompts: pd.DataFrame) -> pd.DataFrame:
    usable = prompts["testable"] | (prompts["calibrates"] & prompts["fits"])
    flags = prompts.assign(too_long=~prompts["fits"], repeated=prompts["fits"] & ~usable, used=usable)
    sums = {name: (name, "sum") for name in ("used", "too_long", "repeated")}
    by_role = flags.groupby("role", sort=False)
    return by_role.agg(read=("id", "size"), **sums, mean_tokens=("tokens", "mean")).reset_index()
