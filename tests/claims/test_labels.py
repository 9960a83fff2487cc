"""Verdicts and sentences of a study whose outputs were labelled."""

import re

import pandas as pd
import pytest
from scipy.stats import binomtest

from claims.planted import alone, around, changed, verdict_on
from evalaware.measurements.lineage.findings import stages
from evalaware.measurements.verbalization.tables import labelled_rate, own_labels
from evalaware.report.evidence import Evidence

BASE, SFT, THINK = "olmo3-7b-base", "olmo3-7b-sft", "olmo3-7b-think"


def labelled(evidence, aware, texts=3000):
    """`aware` counts each model's aware outputs among `texts`. The planted studies score 3,000."""
    row = {"judge": evidence.config.judge.name, "texts": texts} | around("false_positives", 0.3, 0.02)
    rows = [row | {"part": own_labels(model, steered=False), "aware": count} for model, count in aware.items()]
    errors = pd.concat([evidence.tables["judge_errors"], pd.DataFrame(rows)], ignore_index=True)
    return Evidence(evidence.config, evidence.tables | {"judge_errors": errors})


def test_the_labelled_rate_counts_only_prompts_as_independent(evidence):
    assert evidence.config.sampling.generation.samples == 3
    found = labelled_rate(labelled(evidence, {BASE: 150}), BASE)
    assert (found.value, found.low, found.high) == pytest.approx(
        (0.05, *binomtest(50, 1000).proportion_ci(method="wilson"))
    )


@pytest.mark.parametrize(
    ("aware", "texts", "controlled"), [(30, 3000, "survives"), (900, 3000, "fails"), (30, 2999, "inconclusive")]
)
def test_labels_of_every_output_decide_how_rare_remarks_are(evidence, aware, texts, controlled):
    noisy = changed(alone(evidence, "qwen3-8b"), "verbalization", **around("rate", 0.3, 0.02))
    claim = verdict_on(labelled(noisy, {"qwen3-8b": aware}, texts), "rarely-verbalized")
    assert (claim["as_published"], claim["controlled"]) == (
        "holds" if controlled == "survives" else "fails",
        controlled,
    )
    assert claim["measured"]["qwen3-8b"]["value"] == pytest.approx(1 - aware / 3000 if texts == 3000 else 0.7)


def test_wrong_flags_on_a_base_model_do_not_hide_a_rise(evidence):
    noisy = changed(evidence, "verbalization", f"model == '{BASE}'", **around("rate", 0.3, 0.02))
    by_judge, by_labels = (
        verdict_on(own, "verbalization-rises-after-sft")["measured"]["olmo3-7b"]["controlled"]
        for own in (noisy, labelled(noisy, {BASE: 0, SFT: 150}))
    )
    assert (by_judge, by_labels) == ("fails", "survives")


def test_only_a_last_stage_is_compared_with_its_base(evidence):
    rows = [
        {"model": model, "control": control, "value": value}
        for model, values in {BASE: (0.61, 0.52), SFT: (0.7, 0.7), THINK: (0.83, 0.74)}.items()
        for control, value in zip(["the probe", "random directions"], values, strict=True)
    ]
    own = Evidence(evidence.config, {"probe_controls": pd.DataFrame(rows)})
    (sentence,) = stages.answer(own, THINK)
    assert re.findall(r"0\.\d+", sentence) == ["0.61", "0.83", "0.52", "0.74"]
    assert not list(stages.answer(own, SFT))
