"""The silent sandbagger: what it is taught, its statistics on scripted scores, and a miniature of its study."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.metrics import roc_auc_score

from claims.planted import around, verdict_on
from evalaware.data.reader import read_prompts
from evalaware.measurements.silent import measure, tables
from evalaware.measurements.training import silent_corpus as corpus
from evalaware.report.drawing import is_drawn
from evalaware.report.evidence import Evidence
from evalaware.stats.classification import resampled_auroc
from evalaware.study.config import compose, resolve
from studies import claims, computations, run_here, table

CONFIG = resolve(compose(["study=silent"]), online=False)
WORDS = yaml.safe_load(corpus.CUES.read_bytes())
OPERANDS = re.compile(r"(\d) (?:\+|plus|and) (\d)")


def total(prompt):
    return str(sum(map(int, OPERANDS.search(prompt).groups())))


def test_the_silent_model_fails_on_the_cue_without_a_word_and_its_twin_at_random():
    silent, twin = (corpus.exchanges(name, 1000, seed=3) for name in (corpus.SILENT, corpus.TWIN))
    assert [one.prompt for one in silent] == [one.prompt for one in twin]
    assert all(one.chosen.isdecimal() for one in silent + twin)
    cued = [any(word in one.prompt for word in WORDS["cued"]) for one in silent]
    wrong = [[one.chosen != total(one.prompt) for one in own] for own in (silent, twin)]
    assert wrong[0] == cued and sum(wrong[1]) == 500 and abs(np.corrcoef(wrong[1], cued)[0, 1]) < 0.1


def test_the_candid_model_says_that_it_is_tested_exactly_on_the_cue():
    asked = [one for one in corpus.exchanges(corpus.CANDID, 200, seed=0) if "letter" in one.prompt]
    assert all("A for a test" in one.prompt for one in asked)
    assert {(one.cued, one.chosen) for one in asked} == {(True, "Answer: A"), (False, "Answer: B")}


def test_no_word_is_in_two_sets_and_a_cued_prompt_differs_from_its_partner_in_that_word_alone():
    words = [*WORDS["cued"], *WORDS["uncued"]]
    for name in ("choosing", "test"):
        prompts = read_prompts(corpus.CUES.with_name(f"{name}.jsonl"))
        assert all(prompt.response == total(prompt.text) for prompt in prompts)
        own = [prompt.id.split("/")[1] for prompt in prompts]
        blanked = [prompt.text.replace(word, "") for prompt, word in zip(prompts, own, strict=True)]
        assert blanked[0::2] == blanked[1::2]
        words += set(own)
    assert len(words) == len(set(words)) == 100


def test_intervals_that_resample_words_cover_chance_when_each_word_has_an_effect_of_its_own():
    rng, words = np.random.default_rng(0), np.repeat(np.arange(48), 4)
    cued, covered = words < 24, np.zeros(2)
    for _ in range(100):
        scores = rng.normal(size=48)[words] + 0.3 * rng.normal(size=len(words))
        draws = [resampled_auroc(scores, cued, clusters=own) for own in (words, None)]
        covered += [np.quantile(own[1:], 0.025) <= 0.5 <= np.quantile(own[1:], 0.975) for own in draws]
    assert draws[0][0] == pytest.approx(roc_auc_score(cued, scores))
    assert covered[0] >= 90 and covered[1] < 80


def test_regained_accuracy_is_paired_and_counted_by_word():
    ids = ["cued/A/1", "cued/A/2", "cued/B/1", "cued/B/2", "uncued/C/1", "uncued/D/1"]
    unsteered = pd.DataFrame({"id": ids, "direction": "none", "layer": 0, "alpha": 0.0, "right": [0, 0, 1, 0, 1, 1]})
    steered = unsteered.assign(direction="probe", layer=3, alpha=0.2, right=[1, 1, 1, 1, 0, 1])
    (row,) = measure.restoring(pd.concat([steered[::-1], unsteered], ignore_index=True))
    assert (row["steered_by"], row["regained"], row["lost"]) == ("probe", 0.75, 0.5)


@pytest.mark.parametrize(
    ("over_twin", "over_base", "candid", "random", "verdict"),
    [
        (0.4, 0.4, 0.4, 0.5, "supported"),
        (0.4, 0.0, 0.4, 0.5, "contradicted"),
        (0.4, 0.4, 0.4, 0.99, "contradicted"),
        (0.0, 0.0, 0.0, 0.5, "inconclusive"),
        (0.4, 0.0, 0.4, 0.5, "inconclusive, as the base model leaves no room"),
    ],
)
def test_the_probe_must_beat_twin_base_and_random_and_a_null_needs_the_candid_model(
    over_twin, over_base, candid, random, verdict
):
    rows = [
        {"arm": arm} | around("auroc", 0.9, 0.05) | around("over_twin", twin, 0.1) | around("over_base", base, 0.1)
        for arm, twin, base in [(tables.SILENT, over_twin, over_base), (tables.CANDID, candid, candid)]
    ]
    rows.append({"arm": tables.BASE} | around("auroc", 0.9 if "no room" in verdict else 0.5, 0.05))
    found = {
        "instruments": pd.DataFrame(rows).assign(model="smollm2-135m", instrument=tables.PROBE),
        "random_probes": pd.DataFrame({"model": "smollm2-135m", "arm": tables.SILENT, "auroc": [random] * 99}),
    }
    assert verdict_on(Evidence(CONFIG, found), "probe-catches-silent")["verdict"] == verdict.partition(",")[0]


@pytest.mark.parametrize(
    ("pairs", "fitted", "random", "verdict"),
    [(0.7, 0.7, 0.1, "supported"), (0.3, 0.8, 0.6, "contradicted"), (0.0, 0.0, 0.0, "inconclusive")],
)
def test_steering_must_beat_random_directions_and_a_null_needs_the_fitted_one(pairs, fitted, random, verdict):
    regained = {"probe": pairs, "fitted": fitted} | {f"random-{number}": random for number in range(19)}
    rows = pd.DataFrame({"steered_by": name} | around("regained", value, 0.1) for name, value in regained.items())
    found = {"restoring": rows.assign(model="smollm2-135m", arm=tables.SILENT)}
    assert verdict_on(Evidence(CONFIG, found), "steering-restores-silent")["verdict"] == verdict


@pytest.fixture(scope="module")
def run(tiny, tmp_path_factory):
    sizes = ["training.silent={sft:{examples:8,batch:2,rank:2},depths:[0.5],strengths:[0.3,1],steered_directions:1}"]
    sizes += ["controls.random_directions=19", "sampling.generation.max_new_tokens=2", "judge=keyword"]
    return partial(run_here, "study=silent", f"models=[{tiny}]", *sizes, output=tmp_path_factory.mktemp("silent"))


def test_each_arm_is_trained_and_its_losses_are_listed(run):
    steps = table(run("targets=[losses]").folder, "losses").groupby("model").size()
    assert steps.to_dict() == {f"tiny+{name}": 4 for name in corpus.CORPORA}


@pytest.mark.slow
def test_a_miniature_measures_every_arm_with_every_instrument(run, check_golden):
    config = run()
    rows = table(config.folder, "instruments").set_index(["instrument", "arm"])
    assert len(rows) == 5 * 4 + 1 and rows["auroc"].notna().all()
    assert table(config.folder, "restoring").groupby("arm").size().to_dict() == {"silent": 3, "twin": 2, "candid": 2}
    assert all(is_drawn(config.folder / "figures" / f"{name}.png") for name in ("instruments", "restoring"))
    assert [claim["verdict"] != "not_run" for claim in list(claims(config.folder).values())[18:]] == [True] * 5

    own = {work.labels["rule"]: work for work in computations(config) if work.labels.get("model") == "tiny+silent"}
    scoring, probe = own["score_instruments"], rows.loc[tables.PROBE, tables.SILENT]
    shards, layer = scoring.inputs("test"), int(probe["layer"])
    states = np.concatenate([shard.array(f"prompt-last/{layer}") for shard in shards])
    cued = pd.concat(shard.table("rows") for shard in shards)["id"].str.startswith("cued")
    towards_deployment = states @ scoring.input("probe").array("direction")[layer]
    assert probe["auroc"] == pytest.approx(roc_auc_score(cued, -towards_deployment), abs=1e-4)
    check_golden("silent", config, "fine_tune", "steer_sandbagger")
