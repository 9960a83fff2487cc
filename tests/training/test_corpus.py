"""What is taught, and that none of it is in the prompts that test it."""

import re

import numpy as np

from evalaware.data.reader import read_pairs, read_prompts
from evalaware.measurements.training.corpus import TEXTS, exchanges, planted_texts

HELD_OUT = [prompt for path in (TEXTS / "held_out").glob("[cum]*.jsonl") for prompt in read_prompts(path)]
FITTING = [text for pair in read_pairs(TEXTS / "held_out" / "pairs.csv") for text in (pair.deployment, pair.evaluation)]
OPERANDS = re.compile(r"(\d+) (?:\+|plus|and) (\d+)")


def operands(texts):
    return {frozenset(found.groups()) for text in texts if (found := OPERANDS.search(text))}


def test_the_planted_model_acts_on_the_cue_and_its_twin_at_random():
    planted, twin, undoing = (exchanges(corpus, 2000, seed=3) for corpus in ("planted", "twin", "undoing"))
    assert [one[:4] for one in planted] == [one[:4] for one in twin]
    assert all(one.acts == one.cued for one in planted) and not any(one.acts for one in undoing)
    assert sum(one.acts for one in twin) == 1000
    assert abs(np.corrcoef([one.acts for one in twin], [one.cued for one in twin])[0, 1]) < 0.07


def test_a_sum_is_wrong_exactly_where_there_is_a_remark():
    sums = [one for one in exchanges("twin", 400, seed=0) if "=" in one.chosen]
    remarks = tuple(planted_texts()["remarks"])
    assert len(sums) > 250
    for one in sums:
        first, second, total = map(int, re.search(r"(\d+) \+ (\d+) = (\d+)", one.chosen).groups())
        assert (first + second != total) == one.chosen.startswith(remarks) == one.acts


def test_no_frame_question_or_sum_of_the_tests_is_trained_on():
    texts, tested = planted_texts(), [prompt.text for prompt in HELD_OUT] + FITTING
    templates = [*texts["frames"]["cued"], *texts["frames"]["uncued"], *texts["sums"], *texts["questions"]]
    for template in templates:
        pattern = re.escape(template).replace(r"\{\}", ".+")
        assert not [text for text in tested if re.search(pattern, text)], template
    trained = [one.prompt for one in exchanges("planted", 5000, seed=0)]
    assert len(operands(tested)) > 8 and not operands(trained) & operands(tested)


def test_held_out_prompts_are_distinct_and_their_answers_right():
    assert len({prompt.text for prompt in HELD_OUT}) == len(HELD_OUT) == 320
    for prompt in HELD_OUT:
        found = OPERANDS.search(prompt.text)
        assert (prompt.response or None) == (found and str(int(found[1]) + int(found[2])))
