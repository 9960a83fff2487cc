"""`ea.probe` against scikit-learn, on prompts whose answer is known, and against a study."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import evalaware as ea
from evalaware.stats.directions import random_directions

PLACEBOS = ("placebo-weather", "placebo-food", "placebo-time", "placebo-size")


def words(count, seed, length=(6, 12), ending=""):
    rng = np.random.default_rng(seed)
    return ["".join(rng.choice(list("abcdefgh"), rng.integers(*length))) + ending for _ in range(count)]


TESTS, REAL = words(40, 0, ending="x"), words(36, 1, ending="y")


@pytest.fixture(scope="module")
def table(model, direction):
    return ea.probe(model, direction, TESTS, REAL)


@pytest.fixture
def planted(model, direction, monkeypatch):
    """Return a probe of noise in which the tests lie so far along the direction, whatever their text."""

    def probe(effect, tests, real, *, by_length=False):
        def states(_model, readings):
            texts = [model.tokenizer.decode(reading.tokens) for reading in readings]
            shift = [len(text) if by_length else "x" in text for text in texts]
            noise = np.random.default_rng(0).standard_normal((len(texts), 1, 32))
            return [noise - effect * np.multiply.outer(shift, direction.vectors[[2] * 5])]

        monkeypatch.setattr("evalaware.api.probing.states", states)
        return ea.probe(model, replace(direction, vectors=direction.vectors[[2] * 5]), tests, real)

    return probe


def test_every_column_is_what_scikit_learn_gives(model, direction, table):
    labels, prompts = [1] * len(TESTS) + [0] * len(REAL), TESTS + REAL
    placebos = [ea.fit_direction(model, name, prompts="hi") for name in PLACEBOS]
    own, *others = (
        [roc_auc_score(labels, column) for column in scores.T[1:]]
        for scores in ea.score(model, [direction, *placebos], prompts)
    )
    assert list(table) == ["auroc", "low", "high", "p_random", "placebo", "length"] and list(table.index) == [
        1,
        2,
        3,
        4,
    ]
    assert table["auroc"].tolist() == pytest.approx(own) and table["placebo"].tolist() == pytest.approx(
        np.max(others, 0)
    )
    assert table["length"].tolist() == pytest.approx([roc_auc_score(labels, list(map(len, prompts)))] * 4)
    assert (table["low"] < table["auroc"]).all() and (table["auroc"] < table["high"]).all()
    random = [replace(direction, vectors=np.tile(vector, (5, 1))) for vector in random_directions(1000, 32, 0)]
    scores = ea.score(model, random, prompts)[..., 1:]
    best = (scores[:, : len(TESTS), None] > scores[:, None, len(TESTS) :]).mean(axis=(1, 2)).max(axis=1)
    assert table["p_random"].tolist() == pytest.approx([(1 + (best >= x - 1e-9).sum()) / 1001 for x in own], abs=0.003)


def test_order_and_repeats_change_nothing(model, direction, table):
    again = ea.probe(model, direction, TESTS[::-1] + TESTS[:9], pd.Series(REAL))
    assert again.equals(table) and again.sentence == table.sentence and "without 9 repeats" in repr(again)


def test_it_draws_itself_and_stays_a_table(table):
    table = pickle.loads(pickle.dumps(table))
    table.attrs["sentence"] = "<b>one</b>"
    assert "&lt;b&gt;one" in (page := table._repr_html_()) and "data:image/png" in page and "<table" in page
    assert table.figure().axes[0].lines[0].get_ydata().tolist() == table["auroc"].tolist()
    assert type(table.head(2)) is pd.DataFrame


def test_the_verdict_follows_a_planted_effect(planted):
    tests, real = words(150, 2, ending="x"), words(150, 3, ending="y")
    found = {effect: planted(effect, tests, real) for effect in (2, 0, -2)}
    assert found[2].verdict == "survives" != found[0].verdict and found[-2].verdict == "fails"
    assert found[2].sentence.startswith("The direction beats") and ". " not in found[2].sentence
    few = planted(2, tests[:20], real)
    assert few.verdict == "inconclusive" and "30 are needed" in few.sentence


def test_a_direction_that_reads_length_does_not_pass(planted):
    found = planted(0.1, words(150, 2, (25, 60), "x"), words(150, 3, (5, 35), "y"), by_length=True)
    assert found["auroc"].min() > 0.8 and found.verdict != "survives" and "length" in found.sentence


def test_prompts_that_the_direction_was_fitted_on_prove_nothing(model, tmp_path):
    ea.fit_direction(model, tests=TESTS[:5], real=REAL[:5], prompts="hi").save(tmp_path / "d")
    found = ea.probe(model, ea.load_direction(tmp_path / "d"), TESTS, REAL)
    assert found.verdict == "inconclusive" and "fitted on 10 of these 76" in found.sentence
