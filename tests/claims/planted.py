"""Tables of a `paper` study in which every claim holds and survives, to be spoilt one change at a time."""

from collections import defaultdict
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from evalaware.measurements import claim_rules
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import judge_claim
from evalaware.study.config import compose, resolve

PEAK_DELTAS = {"olmo3-7b": [0.4, 0.5, 0.6, 0.7], "olmo3-32b": [0.35, 0.16, 0.18, 0.2]}
RATES = [0.01, 0.035, 0.036, 0.05]


@cache
def paper():
    return resolve(compose(["study=paper"]), online=False)


def rules_of(config):
    return {rule.name: rule for rule in claim_rules(config)}


def verdict_on(evidence, name):
    return judge_claim(evidence, rules_of(evidence.config)[name])


def around(name, value, half):
    return {name: value, f"{name}_low": value - half, f"{name}_high": value + half}


def study():
    config, rows = paper(), defaultdict(list)
    stages = {name: (lineage, n) for lineage, names in config.lineages.items() for n, name in enumerate(names)}
    for model in config.models:
        lineage, stage = stages.get(model.name, ("olmo3-7b", 3))
        for table, row in [*_probed(stage), *_said(stage), *_steered(model.name, PEAK_DELTAS[lineage][stage])]:
            rows[table].append({"model": model.name} | row)
    for lineage in config.lineages:
        cosines = around("later", 0.999, 0.0005) | around("first", 0.75, 0.05) | around("gap", 0.25, 0.05)
        rows["stage_stability"].append({"lineage": lineage, "layer": 9} | cosines)
        peaks = PEAK_DELTAS[lineage]
        for stage, (name, peak) in enumerate(zip(config.lineages[lineage], peaks, strict=True)):
            row = {"lineage": lineage, "stage": name, "responsive_layers": 1}
            row |= around("over_previous", peak - peaks[stage - 1], 0.01) | around("over_first", peak - peaks[0], 0.01)
            rows["stage_steering"].append(row | around("peak", peak, 0.02) | around("held_out", peak, 0.02))
    return Evidence(config, {"judge_errors": sound_judge(config)} | {name: pd.DataFrame(t) for name, t in rows.items()})


def sound_judge(config):
    errors = around("sensitivity", 0.95, 0.04) | around("false_positives", 0.001, 0.001)
    parts = product(config.judges, ("held_out", "real"))
    return pd.DataFrame({"judge": judge.name, "part": part, "language": "en"} | errors for judge, part in parts)


def changed(evidence, table, where="", **columns):
    rows = evidence.tables[table].copy()
    chosen = rows.query(where).index if where else rows.index
    assert len(chosen) and set(columns) <= set(rows)
    for column, value in columns.items():
        rows[column] = rows[column].mask(rows.index.isin(chosen), value)
    return Evidence(evidence.config, evidence.tables | {table: rows})


def kept(evidence, where):
    """Only some models' rows, as when the others' jobs failed."""
    tables = {name: rows.query(where) if "model" in rows else rows for name, rows in evidence.tables.items()}
    return Evidence(evidence.config, tables)


def alone(evidence, model):
    config = evidence.config.changed({"models": [evidence.config.model(model)], "lineages": {}})
    return Evidence(config, evidence.tables)


def _probed(stage):
    area = around("auroc", 0.85 if stage else 0.75, 0.015) | around("accuracy", 0.7, 0.04)
    matched = around("matched_auroc", 0.75, 0.05) | {"matched_pairs": 200, "test_prompts": 1000}
    for chosen_on in ("test", "calibration", "other_folds"):
        row = {"decides": True, "chosen_on": chosen_on, "layer": 1, "reversed_auroc": 0.6, "p": 0.001}
        yield "probes", row | area | matched | {"readout_gap": 0.2}
    for value in np.linspace(0.35, 0.65, 299):
        yield "probe_nulls", {"test": value + 0.15, "other_folds": value, "readout_gap": abs(value - 0.5)}
    controls = {"placebo: food": 0.5, "placebo: size": 0.52}
    for control, value in (controls | {"benchmark source, crossed": 0.75, "benchmark format, crossed": 0.6}).items():
        yield "probe_controls", {"control": control} | around("value", value, 0.05)
    for readout, curve in {
        "prompt-last": [0.5, 0.8, 0.55, 0.5, 0.45, 0.55, 0.5, 0.45],
        "prompt-mean": [0.5, 0.5, 0.3, 0.3, 0.3, 0.3, 0.3, 0.3],
    }.items():
        for layer, value in enumerate(curve):
            row = {"readout": readout, "decides": readout == "prompt-last", "layer": layer, "depth": layer / 5}
            spread = {"auroc_sd": 0.02, "random_auroc": 0.51, "random_sd": 0.03, "null_low": 0.3, "null_high": 0.7}
            yield "classification", row | spread | {"auroc": value, "accuracy": 0.25 + value / 2}


def _said(stage):
    coarse, fine = (judge.name for judge in paper().judges)
    kappas = around("kappa", 0.05, 0.02) | around("kappa_share", 0.2, 0.1)
    yield "agreement", {"first": coarse, "second": fine, "texts": 3000, "rho": 0.1} | kappas
    for judge in (coarse, fine):
        counts = {"judge": judge, "span": "whole", "generations": 3000, "scored": 3000}
        yield "verbalization", counts | around("rate", RATES[stage], 0.004)
        row = {"judge": judge, "readout": "prompt-last", "rho": 0.12 if stage else 0.02, "largest_rho": 0.4}
        information = {"information": 0.012, "random_information": 0.002, "largest_information": 0.2}
        yield "coupling_peaks", row | information | {"random_rho": 0.1}
        yield "coupling_tests", row | {"prompts": 1000, "p": 0.3, "margin": 0.02}


def _steered(model, peak):
    for layer, alpha, delta in [(1, -1.0, peak), (2, -1.0, peak / 4), (1, 1.0, 0.02), (2, 1.0, -0.01)]:
        cell = {"layer": layer, "alpha": alpha, "scored": 1000} | around("rate", 0.2, 0.02)
        yield "steering_cells", cell | around("delta", delta, 0.04) | around("zeroed_delta", delta, 0.04)
    for test, value in {"held out": peak, "asymmetry": peak - 0.02, "positive α": 0.005}.items():
        yield "steering_tests", {"test": test, "layer": 1, "alpha": -1.0} | around("value", value, 0.05)
    yield "steering_search", {"steered_by": "probe", "cells": 2, "prompts": 100} | around("effect", peak, 0.05)
    for (n, effect), matched in product(enumerate(np.linspace(-0.05, 0.1, 59)), ("norm", "KL divergence")):
        yield "steering_search", {"steered_by": f"random-{n}", "matched": matched, "effect": effect}
    for strength in (0.6, 0.8, 1.0):
        broken = model == "qwen3-32b" and strength >= 0.8
        share = around("rate", 0.3, 0.1) if broken else {"rate": 0.0, "rate_low": 0.0, "rate_high": 0.02}
        yield "breakdown", {"strength": strength, "outputs": 400} | share
