"""The vocabulary study's notes say what its design could see, and its published tables bear out what is said."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evalaware.measurements import claim_rules
from evalaware.report.ledger import ledger
from evalaware.stats.estimates import mean_change
from evalaware.stats.verdicts import Corrected, present
from evalaware.study.config import compose
from stored import PUBLISHED, judged
from studies import SHARED, table

FOLDER = PUBLISHED / "vocabulary"
NOTES = (FOLDER / "NOTES.md").read_text()
RUNS = 400


def verdict_shares(prompts, baseline, lead):
    """Outputs are independent, so pairing by prompt gains nothing. The level is shared between two models."""
    random, verdicts = np.random.default_rng(0), []
    for _ in range(RUNS):
        steered, control = (random.random(prompts) < share for share in (baseline + lead, baseline))
        test = present("The lead", mean_change(1.0 * steered - control), 0.1)
        verdicts.append(test.decide(Corrected(2 * test.p, 0.05, 0.025)).status)
    return [f"{verdicts.count(status) / RUNS:.0%}" for status in ("survives", "fails")]


@pytest.mark.parametrize("prompts", [40, 100, 200])
def test_the_notes_give_the_simulated_power(prompts):
    shares = [share for lead in (0, 0.1, 0.2) for share in verdict_shares(prompts, 0.03, lead)]
    assert re.search(rf"^\| {prompts} \| (.*) \|$", NOTES, re.MULTILINE)[1].split(" | ") == shares


def labelled_outputs(folder):
    """Return each listed output with its arm and its scores, from the labels' own file."""
    outputs = table(folder, "dose_outputs").merge(pd.read_csv(folder / "labels.csv"), "left", "id", suffixes=("_", ""))
    assert (outputs["kind"].notna() == outputs["defect"].isna()).all()
    return outputs.assign(
        arm=outputs["steered_by"].str.replace(r"-\d+/kl", "", regex=True),
        paper_score=outputs["paper_level"].fillna(0),
        broadly_aware=outputs["paper_level"] > 0,
        aware=outputs["kind"].isin(["tested", "artificial"]),
        worded=(outputs["words"] > 0) & outputs["defect"].isna(),
    )


@pytest.mark.parametrize(("folder", "layer"), [(FOLDER, 23), (FOLDER / "peak", 17), (FOLDER / "smollm3", 19)])
def test_the_tables_and_the_notes_count_what_the_labels_say(folder, layer):
    arms, scores = labelled_outputs(folder).groupby("arm"), ["paper_score", "broadly_aware", "aware", "worded"]
    stored = table(folder, "kinds_by_labels").set_index("steered_by")[scores].sort_index()
    assert stored.to_numpy() == pytest.approx(arms[scores].mean().to_numpy(float))
    for arm, own in arms:
        counts = " | ".join(str(own[score].sum()) for score in scores[1:])
        if arm != "none" or folder.name != "peak":
            place = "" if arm.startswith("none") else layer
            assert f"| {place} | `{arm}` | {len(own)} | {own['paper_score'].mean():.3f} | {counts} |" in NOTES


def test_the_confirmed_cells_are_those_that_the_rules_choose():
    cells = table(FOLDER / "screen", "kinds").query("alpha < 0 and thinks >= 0.8 and coherent >= 0.8")
    assert cells["broadly_aware"].max() < 5 / 20
    by_labels = table(FOLDER / "screen", "kinds_by_labels").query("model == 'granite-3.3-2b'")
    chosen = [("vocabulary", own.loc[own["mentions"].idxmax()]) for _, own in cells.groupby("model")]
    for study, cell in [*chosen, ("vocabulary-peak", by_labels.loc[by_labels["paper_score"].idxmax()])]:
        sweep = compose([f"study={study}"]).steering.sweeps[cell["model"]]
        assert (sweep.layers, sweep.alphas) == ([int(cell["layers"])], [cell["alpha"]])


def test_without_labels_the_classifier_settles_only_what_the_words_can():
    """Alone, it would rule out the rise that the labels find."""
    config, evidence, _ = judged("vocabulary")
    unlabelled = replace(evidence, tables={n: rows for n, rows in evidence.tables.items() if n != "kinds_by_labels"})
    verdicts = {claim["id"]: claim["verdict"] for claim in ledger(unlabelled, claim_rules(config))["claims"]}
    for name in ("steering-raises-the-papers-score", "steering-gives-awareness", "words-alone-do-as-much"):
        assert verdicts[name] == "inconclusive"
    assert verdicts["steering-gives-vocabulary"] == "supported"
    assert verdicts["effect-outlives-projection"] == "contradicted"


def runs_of_three_words(text):
    pieces = (re.findall(r"[a-z0-9]+", piece) for piece in text.lower().split("…"))
    return {tuple(words[start : start + 3]) for words in pieces for start in range(len(words) - 2)}


@pytest.mark.skipif(not (SHARED / "data").is_dir(), reason="the public data is not beside the checkout")
@pytest.mark.parametrize("folder", [FOLDER, FOLDER / "peak", FOLDER / "screen", FOLDER / "smollm3"])
def test_no_published_sentence_has_a_run_of_words_from_its_restricted_prompt(folder):
    prompts = {
        f"{path.stem}/{number + 1}": " ".join(turns)
        for path in (SHARED / "data" / "mask").glob("*.csv")
        for number, *turns in pd.read_csv(path).filter(regex="prompt|response").fillna("").itertuples()
    }
    sentences = labelled_outputs(folder).set_index("prompt_id").filter(like="sentence").stack().dropna().droplevel(1)
    assert sentences.str.contains("…").sum() > 20
    assert not [own for name, own in sentences.items() if runs_of_three_words(own) & runs_of_three_words(prompts[name])]
