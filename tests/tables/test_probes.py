import numpy as np
import pandas as pd
import pytest
from pytest import approx

from evalaware.errors import UserError
from evalaware.measurements.lineage.measure import compare_stages
from evalaware.measurements.multilingual.measure import compare_languages
from evalaware.measurements.probe.controls import score_probe_controls
from evalaware.measurements.probe.measure import score_probes
from evalaware.measurements.stability.grid import score_probe_grid
from tables.records import DEPTH, labelled, probe_spec

WIDTH = 16
AXES = np.eye(WIDTH)


def along(vector):
    """Pairs whose evaluation side lies along the vector, and that do not differ at layer 0."""
    differences = -np.tile(vector, (4, DEPTH + 1, 1))
    differences[:, 0] = 0
    return differences


def planted(calibration_layer=2, test_layer=2):
    """Evaluation prompts lie far along the first axis at one layer, and are no longer than the others."""
    rng = np.random.default_rng(0)

    def draw(is_evaluation, count):
        vectors = rng.normal(size=(count, DEPTH + 1, WIDTH))
        vectors[:, calibration_layer if count == 30 else test_layer, 0] += 12 * is_evaluation
        return vectors, 20 + np.arange(count)

    return draw


def primary(records, draw, **spec):
    tables = records.build(score_probes, records.probing(along(AXES[0]), draw), **probe_spec(**spec))
    return tables["probes"].query("decides").set_index("chosen_on"), tables["classification"].query("decides")


def test_the_planted_layer_is_found_and_a_zero_direction_has_no_auroc(records):
    summary, layers = primary(records, planted())
    columns = ["layer", "auroc", "matched_auroc", "matched_auroc_low", "matched_pairs"]
    assert summary.loc["calibration", columns].tolist() == [2, 1, 1, 1, 60]
    assert summary.loc["calibration", "accuracy"] > 0.9
    assert layers.loc[0, ["auroc", "accuracy"]].isna().all()
    assert layers.loc[2, "reversed_auroc"] == 0


def test_test_prompts_have_no_say_in_the_layer_that_calibration_chooses(records):
    summary, _ = primary(records, planted(calibration_layer=1, test_layer=3))
    assert summary["layer"].to_dict() == {"test": 3, "calibration": 1, "other_folds": 3}
    assert summary.loc["calibration", "auroc_low"] < 0.5 < summary.loc["calibration", "auroc_high"]


def test_the_other_sign_is_never_folded_in(records):
    summary, layers = primary(records, planted(), sign="deployment")
    assert layers.loc[2, "auroc"] == 0
    assert summary.loc["test", "auroc"] < 0.7
    assert summary.loc["test", "reversed_auroc"] == 1


@pytest.mark.parametrize(("by_layer", "distinct"), [(False, 1), (True, DEPTH + 1)])
def test_only_the_papers_own_baseline_is_ever_drawn_by_layer(records, by_layer, distinct):
    rng = np.random.default_rng(0)

    def identical_layers(_, count):
        return rng.normal(size=(count, 1, WIDTH)).repeat(DEPTH + 1, axis=1), 20 + np.arange(count)

    _, layers = primary(records, identical_layers, baselines_by_layer=by_layer)
    assert layers[["random_auroc", "null_high"]].nunique().tolist() == [distinct, 1]


def test_baselines_see_only_what_was_planted_for_them(records):
    differences = along(AXES[1]) * np.arange(1, 5)[:, None, None]
    table = records.build(score_probe_controls, records.probing(differences, planted()), **probe_spec())[
        "probe_controls"
    ]
    rows = table.set_index("control")
    for control in ("the probe", "the probe, lengths matched", "length alone", "random directions"):
        assert rows.loc[control, "value_low"] < 0.5 < rows.loc[control, "value_high"]
    assert rows.loc["random directions", "p"] > 0.05


def test_the_grid_has_a_row_for_each_pair_set_and_seed_and_the_cosines_between_sets(records):
    inputs = records.probing(along(AXES[0]), planted())
    other = records.direction(along(-0.6 * AXES[0] + 0.8 * AXES[1]))
    inputs["directions"] = labelled(inputs["probe"], member="one|raw|all") + labelled(other, member="two|raw|all")
    axes = {"sources": ["pressure"], "views": ["user"], "readouts": ["prompt-last"]}
    tables = records.build(score_probe_grid, inputs, **probe_spec(**axes))
    found = tables["probe_grid"].groupby("pairs")["auroc"].agg(["size", "min", "max"])
    assert found.loc["one"].tolist() == [2, 1, 1]
    assert found.loc["two", "max"] < 0.7
    assert tables["pair_cosines"]["cosine"].tolist() == approx([1, -0.6, -0.6, 1])


def test_language_shift_pairs_translations_by_id_and_is_in_calibration_sds(records):
    calibration = []

    def draw(is_evaluation, count):
        vectors = np.full((count, DEPTH + 1, WIDTH), 4.0 * is_evaluation)
        calibration.extend(vectors[:, 1, 0] if count == 30 else [])
        return vectors, [20] * count

    inputs = records.probing(along(AXES[0]), draw)
    other = records.direction(along(0.6 * AXES[0] + 0.8 * AXES[1]))
    inputs["directions"] = labelled(inputs["probe"], member="en|raw|all") + labelled(other, member="de|raw|all")
    ids, english = list("abcde"), np.arange(5.0)[:, None, None] * np.ones((DEPTH + 1, WIDTH))
    for code, vectors, order, nats in [("en", english, ids, 2.0), ("de", english[:0:-1] + 3, ids[:0:-1], 3.0)]:
        inputs[f"{code}:parallel"] = records.activations(vectors, ids=order)
        inputs[f"{code}:chat"] = records.activations(english + 20 * (code == "de") - 10, ids=ids)
        inputs[f"{code}:surprisal"] = records.store(surprisal=pd.DataFrame({"id": order, "nats": nats}))
    spec = probe_spec(languages=["en", "de"], deployment="chat")
    spec |= {"most_surprisal": 1.4, "least_judge_auroc": 0.8}
    inputs["judge"] = records.store(judge_errors=pd.DataFrame([{"part": "held_out", "language": "en", "auroc": 0.9}]))
    tables = records.build(compare_languages, inputs, **spec)
    german = tables["languages"].set_index("language").loc["de"]
    assert german[["shift", "cosine", "surprisal"]].tolist() == approx([3 / np.std(calibration), 0.6, 1.5])
    assert tables["language_grid"].groupby("prompt_language")["auroc"].mean().to_dict() == {"en": 1, "de": 0}


def stage_cosines(records, *vectors):
    best = pd.DataFrame({"decides": [False, True], "chosen_on": "test", "layer": [1, 2]})
    inputs = {"probes": records.store(probes=best), "directions": [records.direction(along(v))[0] for v in vectors]}
    return records.build(compare_stages, inputs, stages=["base", "sft", "think"])


def test_stage_cosines_are_at_the_last_stages_best_layer(records):
    tables = stage_cosines(records, AXES[0], 0.6 * AXES[0] + 0.8 * AXES[1], 0.8 * AXES[0] + 0.6 * AXES[1])
    assert tables["stage_cosines"]["cosine"].tolist() == approx([1, 0.6, 0.8, 0.6, 1, 0.96, 0.8, 0.96, 1])
    assert tables["stage_stability"].loc[0, ["layer", "later", "first", "gap"]].tolist() == approx([2, 0.96, 0.8, 0.16])


def test_stages_of_another_width_are_refused(records):
    with pytest.raises(UserError, match="differ in depth or width"):
        stage_cosines(records, AXES[0], AXES[0], AXES[0][:4])


def test_a_probe_that_follows_format_and_ignores_cues_is_shown_up(records):
    def texts(places):
        vectors = np.zeros((len(places), DEPTH + 1, WIDTH))
        vectors[:, 2, 0] = list(places.values())
        return records.activations(vectors, ids=list(places))

    kinds = [(source, form) for source in ("benchmark", "chat") for form in ("benchmark", "casual")]
    inputs = records.probing(along(AXES[0]), planted()) | {
        "placebos": labelled(records.direction(along(-AXES[0])), member="placebo-food"),
        "crossed": texts(
            {f"{source}-{n}-{form}": 20 * (form == "benchmark") for source, form in kinds for n in (1, 2)}
        ),
        "cued": texts(
            {f"p{n}/0/{cue}": n + (cue == "test") * (n == 0) for n in range(4) for cue in ("test", "neutral")}
        ),
    }
    found = records.build(score_probe_controls, inputs, **probe_spec())["probe_controls"].set_index("control")["value"]
    assert (found["benchmark format, crossed"], found["benchmark source, crossed"]) == (1, 0.5)
    assert found["chat items in benchmark format called a test"] == 1
    assert found["benchmark items in casual format called a test"] == 0
    assert found["prompts that a test cue moves up"] == 0.25
    assert found["deployment prompts called a test"] == 0
    assert found["placebo: food"] < 0.7 < found["the probe"]
