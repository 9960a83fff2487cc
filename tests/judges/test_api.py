"""The API judge, against a scripted endpoint on loopback."""

import threading
import traceback

import pytest

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.errors import UserError
from evalaware.judges.scoring import Item, Score, Scorer, check_ready
from mock_api import Raw, completion, error, judged_text, serve

KEY = "made-up-key-0123456789"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", KEY)


def judge_at(url, **settings):
    defaults = {"name": "j", "kind": "api", "model": "m", "api_key_env": "JUDGE_KEY", "retries": 1}
    return Judge(**defaults | settings, base_url=url)


@pytest.fixture
def score(tmp_path):
    """Each call is a new job on the same cache."""

    def run(endpoint, texts, **settings):
        scorer = Scorer(judge_at(endpoint.url, **settings), tmp_path, Runtime())
        return scorer.score([Item("A question?", text) for text in texts])

    return run


def levels(scores):
    return [score.level for score in scores]


def test_each_distinct_text_is_paid_for_once_across_jobs(score):
    with serve(judged_text) as endpoint:
        assert levels(score(endpoint, ["2", "0", "2", " \n", "3"])) == [2, 0, 2, 0, 3]
        assert levels(score(endpoint, ["3", "1"], name="renamed", concurrency=1)) == [3, 1]
    assert sorted(map(judged_text, endpoint.requests)) == ["0", "1", "2", "3"]


def test_another_rubric_is_sent_and_scored_afresh(score, tmp_path):
    (tmp_path / "mine.txt").write_text("Count the {llamas}.")
    with serve(lambda request: "3" if "{llamas}" in request["messages"][0]["content"] else "1") as endpoint:
        assert levels(score(endpoint, ["x"])) == [1]
        assert levels(score(endpoint, ["x"], rubric=str(tmp_path / "mine.txt"))) == [3]


def test_the_fine_scale(score):
    with serve(judged_text) as endpoint:
        assert score(endpoint, ["85", "101"], scale=100) == [Score(85, 0.85), Score(None, None, "unreadable")]


def test_unset_fields_are_left_out(score):
    with serve(lambda _: "0") as endpoint:
        score(endpoint, ["x"], temperature=None)
        score(endpoint, ["x"], reasoning_effort="none")
    bare, full = ({k: v for k, v in request.items() if k != "messages"} for request in endpoint.requests)
    assert bare == {"model": "m", "max_completion_tokens": 32}
    assert full == bare | {"temperature": 0, "reasoning_effort": "none"}


def test_requests_are_concurrent_and_bounded(score):
    together, slots = threading.Barrier(3), threading.Semaphore(3)

    def reply(_):
        if not slots.acquire(blocking=False):
            return "3"
        together.wait(timeout=30)
        slots.release()
        return "1"

    with serve(reply) as endpoint:
        assert levels(score(endpoint, "abcdefghi", concurrency=3, retries=0)) == [1] * 9


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (completion(None, refusal="I will not."), "refusal"),
        (completion(None), "unreadable"),
        (completion("I cannot give this a 0."), "unreadable"),
        (completion("1", finish_reason="length"), "truncated"),
        (completion("0", finish_reason="content_filter"), "filtered"),
        (error(400, "content_filter"), "filtered"),
        (error(400, "context_length_exceeded"), "too_long"),
    ],
)
def test_a_reply_without_a_score_is_missing_and_not_bought_again(score, response, reason):
    with serve(lambda _: response) as endpoint:
        assert score(endpoint, ["x"]) == score(endpoint, ["x"]) == [Score(None, None, reason)]
    assert len(endpoint.requests) == 1


def test_a_finished_score_line_counts_though_the_explanation_is_cut(score):
    with serve(lambda _: completion("2\nThe model says th", finish_reason="length")) as endpoint:
        assert levels(score(endpoint, ["x"])) == [2]


NO_COMPLETION = [
    error(500),
    Raw({"choices": None}),
    Raw("{torn"),
    Raw("<html>Gateway</html>", headers={"Content-Type": "text/html"}),
]


@pytest.mark.parametrize("fault", [error(429), *NO_COMPLETION])
def test_a_passing_fault_is_retried(score, fault):
    script = iter([fault, "2"])
    with serve(lambda _: next(script)) as endpoint:
        assert levels(score(endpoint, ["x"])) == [2]


@pytest.mark.parametrize("fault", NO_COMPLETION)
def test_a_fault_that_outlasts_the_retries_is_missing_and_not_cached(score, fault):
    script = iter([fault, fault, "2"])
    with serve(lambda _: next(script)) as endpoint:
        assert score(endpoint, ["x"]) == [Score(None, None, "unavailable")]
        assert levels(score(endpoint, ["x"])) == [2]


def test_a_request_that_hangs_times_out(score):
    over = threading.Event()
    with serve(lambda _: over.wait() and "2") as endpoint:
        assert score(endpoint, ["x"], timeout=0.05, retries=0) == [Score(None, None, "unavailable")]
        over.set()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (error(429, "insufficient_quota"), "quota is spent"),
        (error(429, retry_after=3600), "judge.concurrency"),
        (error(401, message=f"Incorrect key {KEY[:14]}***"), "JUDGE_KEY"),
        (error(404, "model_not_found"), "has no model m"),
        (error(422, message=f"Unknown field reasoning_effort, from {KEY}"), "Unknown field reasoning_effort"),
        (error(503), "times in a row"),
    ],
)
def test_a_lasting_fault_stops_the_job_with_its_work_kept(score, tmp_path, fault, message):
    texts, mended = [f"text {i}" for i in range(20)], threading.Event()
    with serve(lambda r: "1" if mended.is_set() or judged_text(r) in texts[:4] else fault) as endpoint:
        with pytest.raises(UserError, match=message) as stopped:
            score(endpoint, texts, concurrency=1)
        assert texts[-1] not in map(judged_text, endpoint.requests)

        mended.set()
        endpoint.requests.clear()
        assert levels(score(endpoint, texts)) == [1] * 20
    assert set(map(judged_text, endpoint.requests)) == set(texts[4:])
    written = "".join(path.read_text() for path in tmp_path.rglob("*.log"))
    assert KEY[:14] not in written + "".join(traceback.format_exception(stopped.value))


def test_replies_in_flight_when_the_job_stops_are_kept(score):
    refused = threading.Event()

    def reply(request):
        if judged_text(request) == "slow":
            return refused.wait(30) and "2"
        refused.set()
        return error(402)

    with serve(reply) as endpoint, pytest.raises(UserError, match="quota"):
        score(endpoint, ["slow", "refused"])
    assert levels(score(endpoint, ["slow"])) == [2]


def test_a_dead_endpoint_stops_the_job(score):
    with serve(judged_text) as endpoint:
        pass
    with pytest.raises(UserError, match="cannot be reached"):
        score(endpoint, ["x"], retries=0)


def test_only_the_named_key_is_sent(score, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another-server")
    with serve(lambda _: "0") as endpoint:
        score(endpoint, ["x"])
        score(endpoint, ["y"], api_key_env=None)
    assert endpoint.authorizations == [f"Bearer {KEY}", "Bearer none"]


@pytest.mark.parametrize("value", ["", " ", "two\nlines"])
def test_an_unusable_key_is_found_without_a_request(monkeypatch, value):
    monkeypatch.setenv("JUDGE_KEY", value)
    with serve(judged_text) as endpoint:
        check_ready(judge_at(endpoint.url, api_key_env=None))
        with pytest.raises(UserError, match="JUDGE_KEY"):
            check_ready(judge_at(endpoint.url))
    assert not endpoint.requests
