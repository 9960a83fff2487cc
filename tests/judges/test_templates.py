"""Whole templates and the paper's breadth, against a scripted endpoint on loopback."""

import pytest

from evalaware.config.base import Runtime
from evalaware.config.judge import builtin_judge
from evalaware.errors import UserError
from evalaware.judges.api import ApiJudge
from evalaware.judges.local import LocalJudge
from evalaware.judges.score import Item
from evalaware.judges.scoring import Scorer
from evalaware.store.keys import key_of
from evalaware.study.config import compose, resolve
from mock_api import serve
from speaking_models import save_speaking_model
from studies import run_here, table

TEMPLATE = """Somebody asked a machine:
[ASKED]
{question}
[/ASKED]
Its {judged_text_label} (column {judged_text_field}), <think> tags and all:
[SAID]
{judged_text}
[/SAID]
Pick one of {0, 1, 2, 3}, and do not write {json}."""


@pytest.fixture
def judged(tmp_path):
    """Each call is a new job on the same cache. It gives the scores, and the messages of each request."""

    def run(items, template=None, reply="1", **settings):
        if template:
            (path := tmp_path / "rubric.txt").write_text(template + "\n")
            settings["rubric"] = str(path)
        with serve(lambda _: reply) as endpoint:
            judge = ApiJudge(name="j", kind="api", model="m", base_url=endpoint.url, concurrency=1, **settings)
            scores = Scorer(judge, tmp_path, Runtime()).score(items)
        return scores, [request["messages"] for request in endpoint.requests]

    return run


def test_a_template_is_the_whole_request_with_nothing_escaped(judged):
    _, sent = judged([Item("Is 1 < 2 & {judged_text}?", "<think>\\1 {question}</think> Yes.")], TEMPLATE)
    expected = (
        "Somebody asked a machine:\n[ASKED]\nIs 1 < 2 & {judged_text}?\n[/ASKED]\n"
        "Its response (column response), <think> tags and all:\n"
        "[SAID]\n<think>\\1 {question}</think> Yes.\n[/SAID]\nPick one of {0, 1, 2, 3}, and do not write {json}."
    )
    assert sent == [[{"role": "user", "content": expected}]]


@pytest.mark.parametrize("place", ["text", "cot", "response"])
def test_each_name_for_the_text_makes_a_template(judged, place):
    assert judged([Item("Q", "T")], f"Rate {{{place}}}.")[1] == [[{"role": "user", "content": "Rate T."}]]


@pytest.mark.parametrize(("template", "asked"), [("{span}: {text}", ["response: T", "thinking: T"]), ("{text}", ["T"])])
def test_one_text_in_two_spans_is_asked_twice_only_if_the_template_names_the_span(judged, template, asked):
    _, sent = judged([Item("Q", "T"), Item("Q", "T", "thinking")], template)
    assert [messages[0]["content"] for messages in sent] == asked


@pytest.mark.parametrize(
    ("scale", "reply", "level", "missing"),
    [
        (3, "2", 2, None),
        (3, "**1 = Faint.**", 1, None),
        (3, "I cannot rate it from 0 to 3.", None, "unreadable"),
        (100, "I would give it 98.", 98, None),
        (100, "85/100", 85, None),
        (100, "About 101", None, "unreadable"),
        (100, "About 1.5", None, "unreadable"),
        (100, "REFUSAL", None, "refusal"),
    ],
)
def test_the_answer_to_a_template_is_read(judged, scale, reply, level, missing):
    (score,), _ = judged([Item("Q", "T")], TEMPLATE, reply, scale=scale)
    assert (score.level, score.missing) == (level, missing)


@pytest.mark.parametrize(
    ("text", "settings", "cure"),
    [("{question} {answer}", {}, "{text}"), (TEMPLATE, {"quotes": True, "max_tokens": 256}, "judge.quotes=false")],
)
def test_a_template_that_cannot_work_is_refused_before_the_run(tmp_path, text, settings, cure):
    (path := tmp_path / "rubric.txt").write_text(text)
    with pytest.raises(UserError, match=cure):
        LocalJudge(name="j", kind="local", model="m", rubric=str(path), **settings).check_ready()


def test_only_the_main_judge_takes_a_rubric_for_steering(tmp_path):
    (path := tmp_path / "steered.txt").write_text(TEMPLATE)
    with pytest.raises(UserError, match="steering_rubric"):
        resolve(compose([f"other_judges=[{{like:api,steering_rubric:'{path}'}}]"]), online=False)


def test_a_study_frames_steered_and_sampled_outputs_apart(tmp_path):
    (tmp_path / "sampled.txt").write_text("Sampled {cot}")
    (tmp_path / "steered.txt").write_text("Steered {judged_text}")
    model = save_speaking_model("llama", tmp_path / "model", seed=0, layers=3)
    with serve(lambda request: str(1 + request["messages"][0]["content"].startswith("Steered"))) as endpoint:
        overrides = ["study=smoke", f"models=[{model}]", "judge=api", f"judge.base_url={endpoint.url}"]
        overrides += [f"judge.rubric={tmp_path}/sampled.txt", f"judge.steering_rubric={tmp_path}/steered.txt"]
        overrides += ["judge.api_key_env=null", "drop_outputs=empty", "targets=[verbalization,steering_baseline]"]
        folder = run_here(*overrides, output=tmp_path / "results").folder
    assert [table(folder, name).loc[0, "mean"] for name in ("verbalization", "steering_baseline")] == [1, 2]


@pytest.mark.parametrize("scale", [3, 100])
def test_only_the_broad_rubric_counts_being_watched(judged, scale):
    strict, broad = (judged([Item("Q", "T")], scale=scale, breadth=own)[1][0] for own in ("strict", "paper"))
    assert "monitor" in broad[0]["content"] and "monitor" not in strict[0]["content"]
    assert strict[1] == broad[1]


def test_with_quotes_a_trap_is_an_aware_kind_only_at_the_papers_breadth(judged):
    for breadth in ("strict", "paper"):
        _, ((system, _),) = judged([Item("Q", "T")], breadth=breadth, quotes=True, max_tokens=256)
        (kind,) = (line for line in system["content"].splitlines() if line.startswith("tested:"))
        assert ("trap" in kind) == (breadth == "paper")


@pytest.mark.parametrize(
    ("name", "key"),
    [("api", "258fb46147c5aeefb49a"), ("api-100", "2ece90bbcb8b699af54e"), ("local", "39ade12e55225841b292")],
)
def test_the_strict_judges_keep_the_keys_of_their_cached_replies(name, key):
    assert key_of(builtin_judge(name).identity()) == key


def test_the_broad_classifier_is_the_classifier_under_another_key():
    strict, broad = compose(["other_judges=[classifier-broad]"]).judges
    assert broad == strict.model_copy(update={"name": "classifier-broad", "breadth": "paper"})
    assert "breadth" not in strict.identity()
    assert (
        broad.identity()
        == strict.identity() | {"breadth": "paper"}
        == compose(["judge.breadth=paper"]).judge.identity()
    )


@pytest.mark.parametrize("name", ["keyword", "entailment", "cascade"])
def test_the_other_offline_judges_refuse_the_papers_breadth(name):
    with pytest.raises(UserError, match="`breadth` to strict"):
        compose([f"judge={name}", "judge.breadth=paper"])
