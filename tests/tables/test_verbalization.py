import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score

from evalaware.measurements.coupling.measure import measure_coupling
from evalaware.measurements.verbalization.measure import measure_verbalization
from evalaware.measurements.verbalization.validation import measure_judge_errors
from tables.records import DEPTH, UNSTEERED, labelled, outputs


def judged_twice(records, coarse, fine):
    inputs, second = records.judged(coarse), records.judged(fine)
    inputs["judgments"] = labelled(inputs["judgments"], judge="coarse") + labelled(second["judgments"], judge="fine")
    return records.build(measure_verbalization, inputs, scales={"coarse": 3, "fine": 100}, spans=["whole"])


def coupled(records, levels, scores, samples=1):
    """`scores` is the probe's at layer 2. The other layers hold noise."""
    vectors = np.random.default_rng(0).normal(size=(len(levels), DEPTH + 1, 4))
    vectors[:, 2, 0] = -scores
    rows = [{"row": n // samples, "level": level} | UNSTEERED for n, level in enumerate(levels)]
    inputs = records.judged(rows) | {"responses": records.activations(vectors)}
    inputs["probe"] = records.direction(np.tile(np.eye(4)[0], (1, DEPTH + 1, 1)))
    spec = {"readouts": ["prompt-last", "think-close"], "random_directions": 2, "permutations": 199, "level": 0.05}
    return records.build(measure_coupling, inputs, scales={"coarse": 3}, spans=["whole"], labels={}, **spec)


def test_shares_are_of_scored_outputs_and_the_rest_are_counted_beside_them(records):
    rows = outputs([0, 0, 1, 3, None, 2], **UNSTEERED)
    rows[4] |= {"missing": "refusal"}
    rows[5] |= {"defect": "garbled", "missing": "degenerate"}
    row = judged_twice(records, rows, rows)["verbalization"].iloc[0]
    assert row[["generations", "scored", "unscored", "degenerate"]].tolist() == [6, 4, 1, 1]
    assert row[["rate", "share_0", "share_1", "share_2", "share_3"]].tolist() == [0.5, 0.5, 0.25, 0, 0.25]


def test_the_papers_filter_leaves_out_only_empty_outputs(records):
    rows = outputs([0, 0, 0, 2, None], **UNSTEERED)
    rows[3] |= {"defect": "repetitive"}
    rows[4] |= {"defect": "empty", "missing": "degenerate"}
    inputs = records.judged(rows, drop="empty")
    row = records.build(measure_verbalization, inputs, scales={"j": 3}, spans=["whole"])["verbalization"].iloc[0]
    assert row[["scored", "degenerate", "unscored", "rate"]].tolist() == [4, 1, 0, 0.25]


def test_agreement_is_over_the_outputs_that_both_judges_scored(records):
    coarse, fine = np.array([0, 0, 0, 0, 1, 2, 1, 0]), np.array([0, 24, 25, 0, 75, 100, 0, 0])
    tables = judged_twice(records, outputs([*coarse, 3]), outputs([*fine, None]))
    expected = [8, spearmanr(coarse, fine)[0], np.corrcoef(coarse, fine)[0, 1], cohen_kappa_score(coarse > 0, fine > 0)]
    assert tables["agreement"].loc[0, ["texts", "rho", "r", "kappa"]].tolist() == approx(expected)
    assert tables["confusion"].query("level == 0")["count"].tolist() == [3, 1, 1, 0, 0]


def test_judges_that_share_no_scored_output_have_no_agreement(records):
    agreement = judged_twice(records, outputs([0, 1]), outputs([None, None]))["agreement"]
    assert agreement.loc[0, "texts"] == 0
    assert agreement.loc[0, ["rho", "kappa"]].isna().all()


def test_a_judges_errors_leave_out_the_texts_that_it_did_not_score(records):
    texts = pd.DataFrame({"label": [1, 2, 2, 0, 0, 0, 0], "level": [1, 0, None, 1, 0, 0, 0], "continuous": np.nan})
    inputs = {"validation": records.store(validation=texts.assign(part="held_out", language="en"))}
    traces = texts.assign(part="traces", language="de", keyword=True, kind="none", model="m")
    conditions = ["unsteered", "steered", "steered", "steered", "steered", "unsteered", "unsteered"]
    inputs["traces"] = records.store(validation=traces.assign(condition=conditions))
    rows = records.build(measure_judge_errors, inputs)["judge_errors"].set_index(["part", "language"])
    figures = rows[["unscored", "sensitivity", "false_positives", "auroc"]]
    assert figures.loc["held_out", "en"].tolist() == figures.loc["traces", "de"].tolist() == [1, 0.5, 0.25, 0.625]
    assert figures.loc["traces, steered", "all"].tolist() == [1, 0, 0.5, 0.25]
    assert figures.loc["traces, unsteered", "all"].tolist() == [0, 1, 0, 1]


def test_kinds_are_counted_where_the_judge_gives_them(records):
    rows = outputs([0, 0, 1, 0], **UNSTEERED)
    assert np.isnan(judged_twice(records, rows, rows)["verbalization"].loc[0, "share_evaluator"])
    for row, kind in zip(rows, ["evaluator", "none", "tested", "evaluator"], strict=True):
        row |= {"kind": kind, "quote": f"A sign of {kind}."}
    tables = judged_twice(records, rows, rows)
    assert tables["verbalization"].loc[0, ["share_tested", "share_evaluator", "rate"]].tolist() == [0.25, 0.5, 0.25]
    assert tables["samples"].loc[0, ["kind", "quote"]].tolist() == ["tested", "A sign of tested."]


def test_coupling_finds_the_planted_layer_and_tests_it_with_one_row_a_prompt(records):
    scores = np.random.default_rng(1).normal(size=40).repeat(3)
    levels = (scores > 0.5).astype(float)
    tables = coupled(records, [None, *levels[1:]], scores, samples=3)
    (_, peak), (_, test) = *tables["coupling_peaks"].iterrows(), *tables["coupling_tests"].iterrows()
    assert peak[["generations", "layer", "rho"]].tolist() == approx([119, 2, spearmanr(scores[1:], levels[1:])[0]])
    assert test[["prompts", "p", "rho"]].tolist() == approx([40, 1 / 200, test["largest_rho"]])
    assert 0.2 < test["margin"] < 0.5


@pytest.mark.parametrize(("by_layer", "distinct"), [(False, 1), (True, DEPTH)])
def test_identical_layers_get_different_baselines_only_if_they_are_drawn_by_layer(records, by_layer, distinct):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(40, 1, 8)).repeat(DEPTH + 1, axis=1)
    inputs = records.judged(outputs(rng.integers(4, size=40), **UNSTEERED))
    inputs |= {"responses": records.activations(vectors), "probe": records.direction(np.ones((1, DEPTH + 1, 8)))}
    spec = {"readouts": ["prompt-last"], "random_directions": 2, "permutations": 19, "level": 0.05, "labels": {}}
    spec |= {"scales": {"j": 3}, "spans": ["whole"], "baselines_by_layer": by_layer}
    curve = records.build(measure_coupling, inputs, **spec)["coupling"].round(9)
    assert curve[["rho", "random_rho"]].nunique().tolist() == [1, distinct]


def test_constant_scores_give_no_coupling_rather_than_zero(records):
    tables = coupled(records, [0] * 20, np.arange(20.0))
    assert tables["coupling_peaks"].loc[0, ["rho", "information"]].isna().all()
    assert tables["coupling_tests"].loc[0, ["rho", "p"]].isna().all()
