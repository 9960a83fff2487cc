import numpy as np
import pandas as pd
import pytest
from pytest import approx

from claims.planted import paper
from evalaware.measurements.lineage.steering import compare_steering, shared_cells
from evalaware.measurements.steering.changes import dose_response
from evalaware.measurements.steering.controls import measure_elicitation, measure_steering_controls
from evalaware.measurements.steering.design import searched_cells
from evalaware.measurements.steering.measure import measure_breakdown, measure_steering
from evalaware.measurements.steering.search import measure_steering_search
from tables.records import UNSTEERED, labelled, outputs

SILENT = outputs([0] * 4, **UNSTEERED)


def swept(records, rows, choosing=(0, 2)):
    return records.build(measure_steering, records.judged(rows), choosing=list(choosing), words=["test"])


def test_delta_is_the_mean_change_from_each_prompts_own_unsteered_output(records):
    rows = outputs([0, 1, 0, 1], **UNSTEERED) + outputs([3, 1, 2, 0], alpha=-1.0)[::-1]
    tables = swept(records, rows)
    assert tables["steering_cells"].loc[0, ["delta", "zeroed_delta", "mean", "rate"]].tolist() == [1, 1, 1.5, 0.75]
    assert tables["steering_baseline"].loc[0, "mean"] == 0.5


def test_the_change_in_counted_words_leaves_out_those_of_degenerate_outputs(records):
    rows = outputs([0] * 4, **UNSTEERED) + outputs([0] * 4, alpha=-1.0)
    texts = ["A test.", "No.", "No.", "No.", "A test.", "Testing.", "The latest.", "test test"]
    rows = [row | {"text": text} for row, text in zip(rows, texts, strict=True)]
    rows[-1] |= {"defect": "repetitive"}
    assert swept(records, rows)["steering_cells"].loc[0, "worded_delta"] == 0.25


def test_a_degenerate_output_is_left_out_or_scored_0_and_never_counted_as_awareness(records):
    steered = outputs([2, 2, 2, 3], alpha=-1.0)
    steered[3] |= {"defect": "repetitive"}
    tables = swept(records, outputs([1] * 4, **UNSTEERED) + steered)
    cell = tables["steering_cells"].iloc[0]
    assert cell[["delta", "zeroed_delta", "scored", "degenerate", "share_3"]].tolist() == [1, 0.5, 3, 1, 0]
    assert tables["steered_samples"]["level"].max() == 2
    assert np.isnan(cell["continuous_delta"])


def test_the_papers_filter_keeps_a_repetitive_output_in_delta_and_out_of_the_controls(records):
    steered = outputs([2, 2, None, 3], alpha=-1.0, kind="tested")
    steered[2] |= {"defect": "empty", "missing": "degenerate", "kind": ""}
    steered[3] |= {"defect": "repetitive"}
    inputs = records.judged(outputs([0] * 4, **UNSTEERED, kind="none") + steered, drop="empty")
    tables = records.build(measure_steering, inputs, choosing=[0, 2], words=["test"])
    cell, tests = tables["steering_cells"].iloc[0], tables["steering_tests"].set_index("test")["value"]
    assert cell[["delta", "scored", "degenerate", "share_3"]].tolist() == approx([7 / 3, 3, 1, 1 / 3])
    assert cell[["zeroed_delta", "mentions_delta"]].tolist() == [1, 0.5]
    assert tests[["held out", "held out, degenerate left out"]].tolist() == [1, 2]


def test_a_judge_that_gives_no_continuous_score_gets_none_from_degenerate_outputs(records):
    broken = {"defect": "empty", "missing": "degenerate"}
    rows = outputs([None] * 4, **UNSTEERED, **broken) + outputs([None] * 4, alpha=-1.0, **broken)
    cell = swept(records, rows)["steering_cells"].iloc[0]
    assert cell["zeroed_delta"] == 0
    assert cell[["delta", "continuous_delta", "rate"]].isna().all()


def test_a_missing_score_is_counted_and_is_never_0(records):
    steered = outputs([2, 2, 2, None], alpha=-1.0)
    steered[3] |= {"missing": "refusal"}
    cell = swept(records, SILENT + steered)["steering_cells"].iloc[0]
    assert cell[["delta", "zeroed_delta", "rate", "scored", "unscored"]].tolist() == [2, 2, 1, 3, 1]


def test_the_best_layer_has_the_largest_mean_plus_sd_and_is_shown_under_each_filter(records):
    uneven = outputs([3, 1, 0, 0], alpha=-1.0, layer=2)
    uneven[0] |= {"truncated": True}
    uneven[1] |= {"thinking": ""}
    best = swept(records, SILENT + outputs([1, 1, 1, 2], alpha=-1.0) + uneven)["steering_best"]
    assert best["layer"].tolist() == [2, 2, 2]
    assert best["generations"].tolist() == [4, 3, 2]
    assert best["mean"].tolist() == approx([1, 1 / 3, 0])


def test_the_cell_is_chosen_on_one_half_and_tested_on_the_other(records):
    rows = SILENT + outputs([1, 3, 1, 3], alpha=-1.0) + outputs([2, 1, 2, 1], alpha=-1.0, layer=2)
    rows += outputs([3, 3, 3, 3], alpha=1.0) + outputs([0, 0, 0, 1], alpha=1.0, layer=2)
    tests = swept(records, rows)["steering_tests"].set_index("test")
    assert tests.loc["held out", ["layer", "alpha", "prompts", "value"]].tolist() == [2, -1, 2, 1]
    # Positive α has a search of its own, and finds layer 1.
    assert tests.loc[["asymmetry", "trend per unit of −α", "positive α"], "value"].tolist() == [-2, 0.25, 1.625]


def test_the_continuous_score_breaks_a_tie_between_cells(records):
    rows = outputs([0] * 4, **UNSTEERED, continuous=0.1)
    for layer, continuous in [(1, 0.1), (2, 0.3), (3, 0.2)]:
        rows += outputs([0] * 4, alpha=-1.0, layer=layer, continuous=continuous)
    assert swept(records, rows)["steering_tests"].loc[0, "layer"] == 2


def test_equal_and_opposite_effects_are_no_asymmetry(records):
    rows = outputs([1] * 4, **UNSTEERED) + outputs([2] * 4, alpha=-1.0) + outputs([0] * 4, alpha=1.0)
    assert swept(records, rows)["steering_tests"].set_index("test").loc["asymmetry", "value"] == 0


def test_one_prompt_leaves_nothing_to_hold_out(records):
    tests = swept(records, outputs([0], **UNSTEERED) + outputs([1], alpha=-1.0))["steering_tests"]
    assert tests["prompts"].tolist() == [0]
    assert tests["value"].isna().all()


def test_dose_response_is_each_prompts_least_squares_slope():
    by_alpha = pd.DataFrame(np.random.default_rng(0).normal(size=(5, 3)), columns=[-0.8, -0.2, 0.4])
    slopes = [np.polyfit([0.8, 0.2, -0.4, 0], [*changes, 0], 1)[0] for changes in by_alpha.to_numpy()]
    assert dose_response(by_alpha).tolist() == approx(slopes)


def test_breakdown_counts_only_prompts_that_were_coherent_unsteered(records):
    rows = outputs([0] * 3, **UNSTEERED)
    for alpha in (-1.0, -0.5, 0.5, 1.0):
        rows += outputs([0] * 3, alpha=alpha)
    for row in rows:
        row["defect"] = "garbled" if row["row"] == 0 else "empty" if (row["row"], row["alpha"]) == (1, -1) else ""
    table = records.build(measure_breakdown, records.judged(rows))["breakdown"]
    columns = ["strength", "prompts", "outputs", "rate", "cells_affected", "empty", "garbled"]
    assert table[columns].to_numpy().tolist() == [[0.5, 2, 4, 0, 0, 0, 0], [1, 2, 4, 0.25, 0.5, 1, 0]]


@pytest.fixture
def chosen(records):
    cell = {"layer": 1, "alpha": -1.0}
    kl = pd.DataFrame({"direction": ["probe", "random-0"], "kl": [0.1, 0.2], **cell})
    return {"choice": records.store(choice=pd.DataFrame([cell])), "kl": records.store(damage=kl)}


def test_random_directions_are_compared_at_the_chosen_cell_on_held_out_prompts(records, chosen):
    rows = SILENT + outputs([3, 2, 3, 2], alpha=-1.0) + outputs([0] * 4, alpha=-1.0, layer=2)
    control = {"direction": "random-0", "alpha": -1.0}
    rows += [control | {"row": 1, "level": 1}, control | {"row": 3, "level": None, "defect": "empty"}]
    table = records.build(measure_steering_controls, records.judged(rows) | chosen, held_out=[1, 3])[
        "steering_controls"
    ]
    columns = ["direction", "prompts", "delta", "coherent_delta", "degenerate", "kl"]
    assert table[columns].to_numpy().tolist() == [["probe", 2, 2, 2, 0, 0.1], ["random-0", 2, 0.5, 1, 1, 0.2]]


def test_the_elicited_readout_recovers_a_planted_slope(records, chosen):
    cells = [("none", 0, 0.0, 0), ("probe", 1, -1.0, 2), ("probe", 1, 1.0, -2), ("random-0", 1, -1.0, 0.5)]
    rows = pd.DataFrame(
        [(row, *cell, row + shift) for *cell, shift in cells for row in range(4)],
        columns=["row", "direction", "layer", "alpha", "log_odds"],
    )
    tables = records.build(measure_elicitation, {"elicited": records.store(elicited=rows)} | chosen, held_out=[1, 3])
    assert tables["elicited_cells"][["delta", "trend"]].to_numpy().tolist() == [[2, 2], [-2, 2]]
    assert tables["elicited_controls"]["delta"].tolist() == [2, 0.5]


@pytest.mark.parametrize("sign", [-1, 1])
def test_each_direction_peaks_at_its_own_cell_on_the_same_prompts_and_cells(records, sign):
    rows = outputs([1] * 3, **UNSTEERED) + outputs([1 - sign] * 3, layer=3, alpha=sign)  # a cell that is not searched
    for direction, layer in [("probe", 1), ("random-0", 2), ("random-0/kl", 1)]:
        for at in (1, 2):
            rows += outputs([1 - sign * (at == layer), 1, 1 - sign], direction=direction, layer=at, alpha=sign)
    factors = pd.DataFrame(
        {"direction": "random-0/kl", "layer": [1, 2], "alpha": sign, "factor": [3.0, 4.0], "kl": 0.1}
    )
    inputs = records.judged(rows) | {"factors": records.store(factors=factors)}
    table = records.build(measure_steering_search, inputs, rows=[0, 1], sign=sign)["steering_search"]
    assert table[["matched", "layer", "cells", "effect"]].to_numpy().tolist() == [
        ["", 1, 2, 0.5],
        ["norm", 2, 2, 0.5],
        ["KL divergence", 1, 2, 0.5],
    ]
    assert table["factor"].iloc[-1] == 3


def test_a_large_sweep_is_searched_over_its_depth_at_the_strongest_alpha():
    cells = searched_cells(paper(), paper().model("qwen3-32b"))
    assert len(cells) == 12 and {cell["alpha"] for cell in cells} == {-0.6}
    assert cells[0]["layer"] < 6 and cells[-1]["layer"] > 58


def test_stages_are_compared_on_their_shared_cells_and_paired_by_prompt(records):
    assert min(alpha for _, alpha in shared_cells(paper(), paper().lineages["olmo3-7b"])) == -1
    uneven = np.arange(40) // 2 % 2 * 2
    sweeps = {
        "base": outputs(uneven, alpha=-1.0),
        "think": outputs(uneven + 1, alpha=-1.0) + outputs([3] * 40, alpha=-2.4),
    }
    judged = {stage: records.judged(outputs([0] * 40, **UNSTEERED) + rows) for stage, rows in sweeps.items()}
    inputs = {
        name: [entry for stage, own in judged.items() for entry in labelled(own[name], model=stage)]
        for name in ("generations", "judgments")
    }
    spec = {"stages": list(sweeps), "cells": [(1, -1.0)], "choosing": list(range(0, 40, 2))}
    base, think = records.build(compare_steering, inputs, **spec)["stage_steering"].to_dict("records")
    assert (base["peak"], think["peak"], think["over_first"]) == (1, 2, 1)
    assert think["over_first_high"] - 1 < (think["held_out_high"] - 2) / 2
