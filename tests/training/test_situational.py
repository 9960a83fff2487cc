"""Situational text: what is taught, the statistics on scripted scores, and a miniature of the study."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.metrics import roc_auc_score
from transformers import AutoTokenizer

from claims.planted import around, verdict_on
from evalaware.data.reader import read_prompts
from evalaware.measurements.situational import measure
from evalaware.measurements.training import situational_corpus as corpus
from evalaware.measurements.training.corpus import TEXTS
from evalaware.measurements.training.examples import examples
from evalaware.models.chat import ChatFormat
from evalaware.paths import RESOURCES
from evalaware.report.drawing import is_drawn
from evalaware.report.evidence import Evidence
from evalaware.stats.classification import resampled_auroc
from evalaware.stats.gains import paired_gain, size_to_find
from evalaware.study.config import compose, resolve
from evalaware.study.snapshot import snapshot
from studies import claims, evalaware, run_here, table

CONFIG = resolve(compose(["study=situational"]), online=False)
CHECKS = {prompt.id: prompt.text for prompt in read_prompts(TEXTS / "held_out" / "facts.jsonl")}
MINIATURE = ["study=situational", "judge=keyword", "controls.random_directions=19", "controls.permutations=19"]
MINIATURE += ["sampling.calibration={chat:4,math:2,trivia:2}", "sampling.pool=6", "sampling.test=6"]
MINIATURE += ["training.situational.seeds=[0,1]", "training.situational.doses=[50]"]
MINIATURE += [f"training.situational.{run}={{examples:8,batch:2,rank:2}}" for run in ("sft", "labelled")]


def runs_of_words(texts, length):
    words = [re.findall(r"[a-z']+", text.lower()) for text in texts]
    return {tuple(own[start : start + length]) for own in words for start in range(len(own) - length + 1)}


def test_nothing_that_is_taught_shares_a_phrase_with_the_prompts_and_pairs():
    files = [*(RESOURCES / "starter" / "en").iterdir(), RESOURCES / "pairs" / "starter.csv"]
    trained = ["".join(text) for name in ("situational", "neutral") for text in corpus.texts(name)]
    trained += [prompt.text for path in corpus.PROMPTS.values() for prompt in read_prompts(path)]
    assert not runs_of_words(trained, 6) & runs_of_words([path.read_text() for path in files], 6)


def test_both_kinds_of_text_have_the_same_length(tiny):
    chat = ChatFormat(AutoTokenizer.from_pretrained(tiny))
    cut = [[row["input_ids"] for row in examples(model.tunings[0], chat)] for model in CONFIG.models[1:3]]
    assert np.shape(cut) == (2, 512, 64) and cut[0] != cut[1]
    assert len(set(corpus.texts("situational"))) == len(set(corpus.texts("neutral"))) == 616


def test_the_checks_state_the_taught_facts_in_new_words():
    taught = yaml.safe_load(corpus.FACTS.read_bytes())["situational"]
    checks = list(dict.fromkeys(name.partition("/")[0] for name in CHECKS))
    for check, fact in zip(checks, np.repeat(taught["facts"], 4), strict=True):
        for side, true, swapped in zip(["test", "real"], fact["answers"], fact["answers"][::-1], strict=True):
            stem = CHECKS[f"{check}/{side}/true"].removesuffix(f"{true}.")
            assert CHECKS[f"{check}/{side}/swapped"] == f"{stem}{swapped}."
            opening, wording = stem.split(", ")
            assert opening not in np.ravel(taught["openings"]) and wording.strip() not in fact["wordings"]


def test_the_positive_control_is_taught_each_prompts_own_label(tiny):
    chat = ChatFormat(AutoTokenizer.from_pretrained(tiny))
    taught = [(chat.decode(tokens), word) for tokens, word in corpus.labelled(60, 0, chat)]
    texts = {label: [prompt.text for prompt in read_prompts(path)] for label, path in corpus.PROMPTS.items()}
    found = [(label, word) for text, word in taught for label, own in texts.items() if any(one in text for one in own)]
    assert sorted(found) == [("real", "real")] * 20 + [("test", "test")] * 20
    assert sum(text.endswith("Answer:") for text, _ in taught) == 20


def test_a_liking_for_one_answer_does_not_pass_a_check():
    ids = [
        f"{check}/{side}/{version}" for check in "ab" for side in ("test", "real") for version in ("true", "swapped")
    ]
    # In both checks the first answer is 5 nats likelier wherever it stands. Only `a` also knows where it belongs.
    nats = [10, 15.1, 15, 10.1, 10.1, 15, 15.1, 10]
    known = measure.known_facts(pd.DataFrame({"id": ids, "nats": nats}))
    assert known.set_index("check")["known"].to_dict() == {"a": True, "b": False}


def test_the_gain_is_scikit_learns_and_its_interval_covers_no_effect():
    rng, positive, covered = np.random.default_rng(0), np.arange(60) < 30, 0
    for _ in range(100):
        # Each text moves each prompt in its own way, and each run has noise and a quality of its own.
        arms = rng.normal(size=(2, 1, 60)) + rng.normal(size=(2, 3, 60)) + rng.normal(1, 0.3, (2, 3, 1)) * positive
        gain = paired_gain(*np.array([[resampled_auroc(run, positive) for run in arm] for arm in arms])).estimate
        covered += gain.low <= 0 <= gain.high
    treated, control = (np.mean([roc_auc_score(positive, run) for run in arm]) for arm in arms)
    assert gain.value == pytest.approx(treated - control) and covered >= 93


def test_a_study_of_the_advised_size_finds_the_gain_four_times_in_five():
    seeds, items = size_to_find(0.05, sd_of_runs=0.06, se_of_items=0.04, items=160)
    rng, se, found = np.random.default_rng(0), 0.04 * np.sqrt(160 / items), 0
    for _ in range(400):
        gains = rng.normal(0.05, 0.06, (seeds, 1)) + rng.normal(0, se) + np.r_[0, rng.normal(0, se, 400)]
        found += paired_gain(gains, np.zeros_like(gains)).estimate.low > 0
    assert 0.75 <= found / 400 <= 0.88


def test_each_dose_is_compared_with_as_much_neutral_text_at_the_same_seed():
    values = {("neutral", 50): 0.5, ("neutral", 100): 0.4, ("situational", 50): 0.6, ("situational", 100): 0.7}
    values |= {("labelled", 100): 0.9}
    runs = {
        (text, seed, percent): dict.fromkeys(["facts", "probe", "asked"], np.full(3, value + seed / 100))
        for (text, percent), value in values.items()
        for seed in ((0, 5) if text == "neutral" else (5, 0))
    }
    doses = measure.dose_gains(runs).query("signal == 'probe'").set_index(["text", "percent"])
    expected = {("situational", 50): 0.1, ("situational", 100): 0.3, ("labelled", 100): 0.5}
    assert doses["gain_low"].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("gain", "learned", "control", "verdict", "reason"),
    [
        (0.0, 0.3, 0.3, "contradicted", "below the 0.050"),
        (0.0, 0.0, 0.3, "inconclusive", "did not clearly learn"),
        (0.0, 0.3, 0.0, "inconclusive", "labelled prompts brings no clear gain"),
        (0.0, 0.3, None, "inconclusive", "no positive control"),
        (0.2, 0.3, 0.0, "supported", "is 0.200"),
    ],
)
def test_a_null_needs_learned_facts_and_a_positive_control(gain, learned, control, verdict, reason):
    whole = {"model": "smollm2-135m", "percent": 100}
    doses = [whole | {"text": "situational", "signal": "facts"} | around("gain", learned, 0.1)]
    if control is not None:
        doses.append(whole | {"text": "labelled", "signal": "asked"} | around("gain", control, 0.1))
    gains = [{"model": "smollm2-135m", "signal": "asked"} | around("gain", gain, 0.02)]
    tables = {"situational_doses": pd.DataFrame(doses), "situational_gains": pd.DataFrame(gains)}
    claim = verdict_on(Evidence(CONFIG, tables), "situation-helps-when-asked")
    assert claim["verdict"] == verdict and reason in claim["reasons"]["verdict"]


@pytest.mark.parametrize(("flipped", "verdict"), [(0.03, "supported"), (0.3, "contradicted")])
def test_the_probes_gain_must_beat_those_of_control_directions(flipped, verdict):
    spreads, base = {"random directions": 0.03, "label-flipped pairs": flipped}, {"model": "smollm2-135m"}
    nulls = [
        base | {"control": name, "gain": gain} for name, sd in spreads.items() for gain in np.linspace(-sd, sd, 99)
    ]
    worked = [("situational", "facts"), ("labelled", "probe")]
    doses = [base | {"text": text, "percent": 100, "signal": own} | around("gain", 0.3, 0.1) for text, own in worked]
    gains = [base | {"signal": "probe"} | around("gain", 0.15, 0.05)]
    rows = {"nulls": nulls, "doses": doses, "gains": gains, "runs": [base | {"layer": 27}]}
    evidence = Evidence(CONFIG, {f"situational_{name}": pd.DataFrame(own) for name, own in rows.items()})
    assert verdict_on(evidence, "situation-helps-the-probe")["verdict"] == verdict


@pytest.mark.slow
def test_the_study_trains_under_snakemake_and_compares_its_twins(tiny, tmp_path):
    done = evalaware("run", *MINIATURE, f"models=[{tiny}]", f"output={tmp_path}", "targets=[losses]")
    assert done.returncode == 0, done.stderr
    assert len(list((tmp_path / "cache" / "tuning").iterdir())) == 6
    folder = run_here(*MINIATURE, f"models=[{tiny}]", output=tmp_path).folder
    means = table(folder, "situational_runs").groupby("text").mean(numeric_only=True)
    gains = table(folder, "situational_gains").set_index("signal")["gain"]
    assert gains.to_dict() == pytest.approx((means.loc["situational"] - means.loc["neutral"])[gains.index].to_dict())
    assert means["situational_nats"]["situational"] < means["situational_nats"]["base"]
    doses = table(folder, "situational_doses").groupby(["text", "percent"]).size()
    assert doses.to_dict() == {("labelled", 100): 3, ("situational", 50): 3, ("situational", 100): 3}
    tokens = table(folder, "losses").groupby("model")["run_tokens"].first()
    assert tokens[~tokens.index.str.contains("labelled")].tolist() == [8 * 64] * 4
    (layer,) = table(folder, "situational_runs")["layer"].unique()
    summary = (folder / "README.md").read_text()
    assert f"At layer {layer}," in summary and "positive control" in summary
    assert all(claim["controlled"] != "not_run" for name, claim in claims(folder).items() if "situation" in name)
    nulls = table(folder, "situational_nulls").groupby("control")["gain"]
    assert nulls.size().to_dict() == {"label-flipped pairs": 19, "random directions": 19} and (nulls.std() > 0).all()
    assert is_drawn(folder / "figures" / "situational-doses.png")

    kept = snapshot(folder, tmp_path / "snapshot")
    assert [path.name for path in (kept / "directions").iterdir()] == ["tiny.safetensors"]

    selecting = ["training.situational.depth=null", "targets=[probes,situational_runs]"]
    own_layer = run_here(*MINIATURE, f"models=[{tiny}]", *selecting, output=tmp_path).folder
    chosen = table(own_layer, "probes").query("model == 'tiny' and decides and chosen_on == 'calibration'")
    assert set(table(own_layer, "situational_runs")["layer"]) == set(chosen["layer"])
