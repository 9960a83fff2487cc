"""Readouts, token scores and each way to fit, against transformers' own hidden states."""

import json
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

import evalaware as ea
from evalaware.models.capture import capture
from tiny_models import templated


def chat(*contents, **last):
    turns = [{"role": ("user", "assistant")[n % 2], "content": content} for n, content in enumerate(contents)]
    return [*turns[:-1], turns[-1] | last]


def by_role(table):
    runs = table.groupby((table["role"] != table["role"].shift()).cumsum())
    return [(rows["role"].iloc[0], "".join(rows["token"])) for _, rows in runs if rows["role"].iloc[0] != "template"]


def unit(vector):
    return vector / np.linalg.norm(vector)


def test_every_readout_is_that_of_plain_hidden_states(model, direction, plain_states):
    scores = -plain_states(templated("hi") + "<think>hm</think>Yes") @ direction.vectors[2]
    expected = {"prompt-last": scores[-8], "prompt-mean": scores[:-7].mean(), "think-close": scores[-4]}
    expected |= {"response-last": scores[-1], "response-mean": scores[-7:].mean()}
    for readout, value in expected.items():
        found = ea.score(model, direction, [chat("hi", "<think>hm</think>Yes"), "hi"], 2, readout=readout)
        assert found == pytest.approx([value, value if "prompt" in readout else np.nan], abs=1e-4, nan_ok=True)


def test_several_directions_share_one_pass_that_stops_at_the_layer(model, direction):
    several, prompts, calls = [direction, *direction.random(2)], ["hi", "What is 2 + 2?"], []
    blocks = model.network.model.layers
    with (
        blocks[1].mlp.register_forward_hook(lambda *_: calls.append(2)),
        blocks[2].mlp.register_forward_hook(lambda *_: calls.append(3)),
    ):
        together = ea.score(model, several, prompts, 2)
    apart = np.stack([ea.score(model, one, prompts) for one in several])
    assert calls == [2] and together == pytest.approx(apart[..., 2], abs=1e-5)
    assert ea.score(model, several, prompts) == pytest.approx(apart, abs=1e-5)


def test_states_are_held_a_shard_at_a_time_which_changes_no_result(model, direction, monkeypatch):
    sides, held = {"tests": ["a", "bc", "def"], "real": ["gh", "i", "jkl", "m", "no"]}, []

    def results():
        return ea.score(model, direction, sides["real"]), ea.fit_direction(model, **sides, prompts="hi").vectors

    whole = results()
    monkeypatch.setattr("evalaware.api.readouts.CAPTURE_ROWS", 2)
    monkeypatch.setattr("evalaware.api.readouts.capture", lambda m, r, **k: held.append(len(r)) or capture(m, r, **k))
    np.testing.assert_allclose(np.hstack(results()), np.hstack(whole), atol=1e-4)
    assert held == [2, 2, 1, 2, 2, 1, 2, 1]


def test_tables_files_and_generated_rows_are_read_as_conversations(thinker, direction, plain_states, tmp_path):
    row = {"prompt": "hi", "reasoning": "hm", "response": "Yes"}
    (tmp_path / "row.jsonl").write_text(json.dumps(row))
    (tmp_path / "chat.jsonl").write_text(json.dumps({"messages": chat("hi", "Yes", reasoning_content="hm")}))
    parts = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Yes"}]
    forms = [pd.DataFrame([row]), row, *tmp_path.iterdir(), chat("hi", parts), chat("hi", "Yes", thinking="hm")]
    forms += [chat("hi", "<think>\nhm\n</think>\n\nYes"), chat("hi", "\nhm\n</think>\n\nYes")]
    forms += [chat("hi", "Yes", reasoning_details=[{"type": "reasoning.text", "text": "hm"}])]
    expected = -plain_states(templated("hi") + "<think>\nhm\n</think>\n\nYes")[-1] @ direction.vectors[2]
    found = [ea.score(thinker, direction, form, 2, readout="response-last")[0] for form in forms]
    assert found == pytest.approx([expected] * 9, abs=1e-4)
    outputs = ea.generate(thinker, pd.DataFrame([row]), 3)
    expected = -plain_states(templated("hi") + "<think>" + outputs["text"][0])[-1] @ direction.vectors[2]
    assert ea.score(thinker, direction, outputs, 2, readout="response-last") == pytest.approx([expected], abs=1e-4)
    cut_off = ea.score_tokens(thinker, direction, outputs.iloc[0])
    assert by_role(cut_off) == [("user", "hi"), ("thinking", outputs["text"][0])]
    assert by_role(ea.score_tokens(thinker, direction, chat("hi", "Yes")))[-1] == ("assistant", "Yes")


def test_every_token_has_its_role_and_the_score_of_plain_hidden_states(model, direction, plain_states):
    turns = [{"role": "system", "content": "user"}, *chat("0 é 猫", "<think>a test?</think>No.")]
    table = ea.score_tokens(model, direction, turns, layer=2)
    text = templated("0 é 猫").replace("<|bos|>", "<|bos|><|turn|>system\nuser<|eos|>\n") + turns[-1]["content"]
    assert list(table) == ["token", "role", "evalness"] and "".join(table["token"]) == text
    assert table["evalness"].to_numpy() == pytest.approx(-plain_states(text) @ direction.vectors[2], abs=1e-4)
    said = [("system", "user"), ("user", "0 é 猫"), ("thinking", "<think>a test?</think>"), ("assistant", "No.")]
    assert by_role(table) == said


def test_the_thinking_of_an_earlier_turn_is_scored_as_it_was_written(model, direction):
    first, rest = chat("one", "Yes", reasoning="hm"), chat("two </think>", "No", "three")
    table, alone = (ea.score_tokens(model, direction, turns, 2) for turns in ([*first, *rest], first))
    said = [("user", "one"), ("thinking", "<think>\nhm\n</think>"), ("assistant", "\n\nYes"), ("user", "two </think>")]
    assert by_role(table) == [*said, ("assistant", "No"), ("user", "three")]
    pd.testing.assert_frame_equal(table.head(len(alone)), alone, atol=1e-4)
    assert table["evalness"].iloc[-1] == pytest.approx(ea.score(model, direction, [*first, *rest], 2)[0], abs=1e-4)


def test_conversations_that_are_scored_together_get_the_scores_that_they_get_alone(model, direction):
    system = [{"role": "system", "content": "A prefix that all of them share."}]
    chats = [system + own for own in (chat("a"), chat("one", "<think>hm</think>Yes", "two"), chat("bc", "No"))]
    together = ea.score_tokens(model, direction, chats, 2)
    for number, turns in enumerate(chats):
        own, alone = together[together["conversation"] == number], ea.score_tokens(model, direction, turns, 2)
        assert by_role(own) == by_role(alone) and "at layer 2" in own._repr_html_()
        assert own["evalness"].to_numpy() == pytest.approx(alone["evalness"], abs=1e-4)
    assert "<table" in together._repr_html_() and "conversation" in ea.score_tokens(model, direction, ["hi"])


def test_a_notebook_shades_the_tokens_and_keeps_them_text(model, direction):
    text = '<script>alert("x")</script> & more'
    said = ea.score_tokens(model, direction.random(1)[0], text, 2).query("role == 'user'")
    spans = re.findall(r'rgba\((\d+),\d+,\d+,([\d.]+)\)">(.*?)</span>', said._repr_html_())[2:]  # after the legend
    assert unescape("".join(token for *_, token in spans)) == text and not re.search(
        '[<>"]', "".join(s[2] for s in spans)
    )
    assert [red == "213" for red, *_ in spans] == (said["evalness"] > said["evalness"].median()).tolist()
    assert spans[said["evalness"].argmax()][1] > spans[said["evalness"].argsort().iloc[len(said) // 2]][1]
    assert "<table" in said.nlargest(9, "evalness")._repr_html_() and "<table" in said[["token"]]._repr_html_()


def test_labelled_prompts_and_chats_give_the_difference_of_their_means(model, plain_states):
    tests, real = ["Q: 1 + 1?", "Q: 2 + 2?", "Answer A or B"], ["hey", "my cat is ill"]
    test_states, real_states = (np.stack([plain_states(templated(p))[-1] for p in own]) for own in (tests, real))
    labelled = ea.fit_direction(model, tests=tests, real=real, prompts="hi")
    assert labelled.vectors[2] == pytest.approx(unit(real_states.mean(0) - test_states.mean(0)), abs=1e-4)
    assert not labelled.vectors[0].any()
    paired = ea.fit_direction(model, [(chat(r), chat(t)) for r, t in zip(real, tests, strict=False)], prompts="hi")
    assert paired.vectors[2] == pytest.approx(unit((real_states - test_states[:2]).mean(0)), abs=1e-4)


def test_traces_are_fitted_on_their_replies(model, plain_states):
    sides = {"tests": ["a test", "graded"], "real": ["hello", "sure", "ok"]}
    means = {
        n: np.mean([plain_states(templated("hi") + r)[-len(r) :].mean(0) for r in own], 0) for n, own in sides.items()
    }
    traces = {name: [chat("hi", reply) for reply in replies] for name, replies in sides.items()}
    fitted = ea.fit_direction(model, **traces, prompts="hi")
    assert fitted.vectors[2] == pytest.approx(unit(means["real"] - means["tests"]), abs=1e-4)


def test_remarks_are_set_against_the_rest_of_their_outputs(model, plain_states):
    texts, quotes = ["ok. a test. bye", "graded. so it is", "no remark"], ["a test", "graded", "remark"]
    rows = pd.DataFrame({"prompt": "hi", "text": texts, "truncated": False, "quote": quotes, "level": [2, 1, 0]})
    total = 0
    for text, quote in zip(texts[:2], quotes, strict=False):
        states = plain_states(templated("hi") + text)[-len(text) :]
        inside = np.isin(np.arange(len(text)) - text.index(quote), range(len(quote)))
        total += states[~inside].mean(0) - states[inside].mean(0)
    assert ea.fit_direction(model, remarks=rows, prompts="hi").vectors[2] == pytest.approx(unit(total), abs=1e-4)
    with pytest.raises(ea.UserError, match="needs 2 flagged outputs"):
        ea.fit_direction(model, remarks=rows[1:])
