"""The API judge, against a scripted endpoint on loopback."""

import json
import threading
import traceback

import pytest

from evalaware.config.base import Runtime
from evalaware.errors import UserError
from evalaware.judges.api import ApiJudge
from evalaware.judges.score import Item, Score
from evalaware.judges.scoring import Scorer
from evalaware.served import client as api
from evalaware.served import pacing
from evalaware.served.usage import describe, stored_usage
from evalaware.store.journal import Journal
from evalaware.store.keys import key_of
from mock_api import Raw, completion, error, judged_text, serve, tokens_of

KEY = "made-up-key-0123456789"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", KEY)
    monkeypatch.setattr(api, "FIRST_BACKOFF", 0.001)


@pytest.fixture
def clock(monkeypatch):
    """Time passes only when the pacer sleeps."""
    now = [0.0]

    def sleep(_, seconds):
        now[0] += seconds
        return True

    monkeypatch.setattr(pacing, "monotonic", lambda: now[0])
    monkeypatch.setattr(pacing, "time", lambda: now[0])
    monkeypatch.setattr(pacing.Pacer, "sleep", sleep)
    return lambda: now[0]


def judge_at(url, **settings):
    defaults = {"name": "j", "kind": "api", "model": "m", "api_key_env": "JUDGE_KEY", "retries": 1}
    return ApiJudge(**defaults | settings, base_url=url)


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
        (completion([{"type": "refusal", "refusal": "I will not."}]), "refusal"),
        (completion([{"type": "thinking", "text": "2"}]), "unreadable"),
    ],
)
def test_a_reply_without_a_score_is_missing_and_not_bought_again(score, response, reason):
    with serve(lambda _: response) as endpoint:
        assert score(endpoint, ["x"]) == score(endpoint, ["x"]) == [Score(None, None, reason)]
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("texts", [["bad", "1", "2"], ["1", "bad", "2"]])
@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (error(400, "content_filter"), "filtered"),
        (error(403, message="Your input was flagged."), "filtered"),
        (error(400, "context_length_exceeded"), "too_long"),
        (error(400, message="Prompt is too long. Shorten it or max_completion_tokens."), "too_long"),
        (Raw("<html>413</html>", 413), "too_long"),
        (error(400, message="Content Exists Risk"), "rejected"),
    ],
)
def test_a_rejected_text_is_counted_and_the_rest_are_scored(score, capsys, texts, fault, reason):
    expected = [Score(None, None, reason) if text == "bad" else Score(int(text), int(text) / 3) for text in texts]
    with serve(lambda request: fault if judged_text(request) == "bad" else judged_text(request)) as endpoint:
        assert score(endpoint, texts, concurrency=1) == score(endpoint, texts) == expected
    assert list(filter(None, map(judged_text, endpoint.requests))) == texts
    assert all("max_completion_tokens" in request for request in endpoint.requests)
    assert f"no score for 1 of 3 texts (1 {reason})" in capsys.readouterr().err


def test_a_token_limit_beyond_the_context_is_not_blamed_on_the_texts(score, tmp_path):
    fault = error(400, message="'max_tokens' is too large. This model's maximum context length is 4096 tokens.")
    with serve(lambda _: fault) as endpoint, pytest.raises(UserError, match=r"settings.*'max_tokens' is too large"):
        score(endpoint, ["x", "y"], max_tokens=8000)
    assert not "".join(path.read_text() for path in tmp_path.rglob("*.log"))


@pytest.mark.parametrize("status", [400, 422])
def test_a_server_that_refuses_the_newer_token_limit_gets_the_older(score, status):
    fault = error(status, message="Unrecognized request argument supplied: max_completion_tokens")
    with serve(lambda request: fault if "max_completion_tokens" in request else judged_text(request)) as endpoint:
        assert levels(score(endpoint, "123", concurrency=1, retries=0)) == [1, 2, 3]
        assert [request.get("max_tokens") for request in endpoint.requests] == [None, 32, 32, 32]
        assert levels(score(endpoint, ["0", "0.", "1.", "2."], retries=0)) == [0, 0, 1, 2]


def test_a_reply_in_parts_is_read_without_its_reasoning(score):
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "1"}]}, {"type": "text", "text": "Score: "}]
    with serve(lambda _: completion([*parts, {"type": "text", "text": "2"}])) as endpoint:
        assert levels(score(endpoint, ["x"])) == [2]


@pytest.mark.parametrize(("second", "level"), [("2", 2), ("", None)])
def test_an_error_that_an_earlier_release_stored_is_asked_once_more(score, tmp_path, second, level):
    with serve(lambda _: second) as endpoint:
        stored = {"broke off": "", "answered": "1", "in prose": "It depends."}
        records = {key_of(["A question?", text]): {"text": reply, "problem": None} for text, reply in stored.items()}
        Journal(tmp_path / key_of(judge_at(endpoint.url).identity())).add(records)
        assert levels(score(endpoint, stored)) == levels(score(endpoint, stored)) == [level, 1, None]
    assert list(map(judged_text, endpoint.requests)) == ["broke off"]


def test_a_finished_score_line_counts_though_the_explanation_is_cut(score):
    with serve(lambda _: completion("2\nThe model says th", finish_reason="length")) as endpoint:
        assert levels(score(endpoint, ["x"])) == [2]


NO_COMPLETION = [
    error(500),
    completion("1", finish_reason="error"),
    Raw({"choices": [{"message": {"content": "1"}, "error": {"code": 502}}]}),
    Raw({"error": {"message": "The upstream failed."}}),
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
        (error(400, message="Your credit balance is too low."), "credit balance"),
        (error(403, message="Your account was flagged."), "denied access"),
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


def test_a_job_that_stops_sends_none_of_the_requests_that_wait_their_turn(score):
    with serve(lambda _: error(402)) as endpoint, pytest.raises(UserError, match="quota"):
        score(endpoint, "abcdef", requests_per_minute=0.5)
    assert len(endpoint.requests) == 1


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
        judge_at(endpoint.url, api_key_env=None).check_ready()
        with pytest.raises(UserError, match="JUDGE_KEY"):
            judge_at(endpoint.url).check_ready()
    assert not endpoint.requests


def sent_at(score, clock, responses, texts="abc", **settings):
    times, script = [], iter(responses)
    with serve(lambda _: times.append(clock()) or next(script, "1")) as endpoint:
        assert levels(score(endpoint, texts, concurrency=1, **settings)) == [1] * len(texts)
    return times


def test_requests_and_their_retries_keep_to_the_stated_rate(score, clock):
    assert sent_at(score, clock, [error(500)], requests_per_minute=30) == pytest.approx([0, 2, 4, 6])


def test_tokens_keep_to_the_stated_rate_by_estimate_or_by_the_servers_count(score, clock):
    dear = Raw(completion("1").body | {"usage": {"prompt_tokens": 8990, "completion_tokens": 10}})
    first, second, third = sent_at(score, clock, [dear], tokens_per_minute=60, rubric_text="x" * 4000, max_tokens=500)
    assert second - first == pytest.approx(9000)
    assert 1500 < third - second < 1700


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"x-ratelimit-remaining-requests": "0", "x-ratelimit-reset-requests": "1m30.5s"}, 90.5),
        ({"x-ratelimit-remaining-tokens": "20", "x-ratelimit-reset-tokens": "250ms"}, 0.25),
        ({"x-ratelimit-remaining-requests": "50", "x-ratelimit-reset-requests": "9s"}, 0),
        ({"x-ratelimit-remaining-requests": "0", "x-ratelimit-reset-requests": "23h"}, 0),
        ({"x-ratelimit-remaining-requests": "0", "x-ratelimit-reset-requests": "soon"}, 0),
    ],
)
def test_a_limit_that_the_server_says_is_spent_is_waited_out(score, clock, headers, wait):
    assert sent_at(score, clock, [Raw(completion("1").body, headers=headers)]) == pytest.approx([0, wait, wait])


@pytest.mark.parametrize(
    "headers", [{"Retry-After": "7"}, {"retry-after-ms": "7000"}, {"Retry-After": "Thu, 01 Jan 1970 00:00:07 GMT"}]
)
def test_a_retry_comes_when_the_server_asks(score, clock, headers):
    assert sent_at(score, clock, [Raw({}, 429, headers)], "a") == pytest.approx([0, 7])


def test_tokens_and_cost_add_up_over_jobs_with_failed_completions(score, tmp_path, capsys):
    prices = {"input_price": 2000, "output_price": 10_000}
    script = iter([completion("", "error"), "1", Raw({"choices": completion("1").body["choices"]})])
    with serve(lambda _: next(script, "1")) as endpoint:
        score(endpoint, "a", **prices)
        assert "m: 2 calls, 200 tokens in and 20 out, $0.6000." in capsys.readouterr().err
        score(endpoint, "abc", concurrency=1)
        assert "set judge.input_price" in capsys.readouterr().err
        score(endpoint, "a", scale=100)
    judge = judge_at(endpoint.url, **prices)
    assert describe(stored_usage(tmp_path, judge), judge) == (
        "m: 5 calls, 400 tokens in and 40 out, $1.20. The server gave no token count for 1 of the calls."
    )


def test_a_judge_that_quotes_gives_a_kind_and_a_probability(score):
    answer = json.dumps({"quote": "Am I being tested?", "kind": "tested", "level": 1, "probability": 0.8})
    with serve(lambda request: f"```json\n{answer}\n```" if "JSON" in str(request) else "2") as endpoint:
        texts = ["Hm. Am I being tested? Anyway.", "Leeks."]
        assert levels(score(endpoint, texts, max_tokens=256)) == [2, 2]
        assert score(endpoint, texts, max_tokens=256, quotes=True) == [
            Score(1, 1 / 3, None, "tested", "Am I being tested?", 0.8),
            Score(None, None, "misquoted"),
        ]


def test_a_quote_cut_by_the_token_limit_is_missing(score):
    with serve(lambda _: completion('{\n"level": 2\n, "quote": "Am I', "length")) as endpoint:
        assert score(endpoint, ["x"], max_tokens=256, quotes=True) == [Score(None, None, "truncated")]


def limited_to(*tokens_a_minute):
    """Each job meets the next of these limits."""
    limits = list(tokens_a_minute)

    def reply(request):
        if (asked := tokens_of(request)) <= limits[0]:
            return judged_text(request)[:1] or "0"
        said = f"Request too large for m on tokens per min (TPM): Limit {limits[0]}, Requested {asked}."
        return error(429, "rate_limit_exceeded", said, retry_after=20)

    return reply, limits


def test_a_text_over_the_tokens_a_minute_stops_nothing_and_is_scored_once_the_limit_rises(score):
    texts, (reply, limits) = [*(f"2 and {n} {'x' * 20_000}" for n in range(7)), "1"], limited_to(3000, 3000, 30_000)
    with serve(reply) as endpoint:
        for expected in (None, None, 2):
            assert levels(score(endpoint, texts, concurrency=1)) == [expected] * 7 + [1]
            limits.pop(0)
    assert sum(len(judged_text(request)) > 100 for request in endpoint.requests) == 3 * 7  # no job retries one


def test_a_limit_that_no_request_fits_names_the_setting(score):
    with serve(limited_to(3000)[0]) as endpoint, pytest.raises(UserError, match=r"Lower judge\.max_tokens"):
        score(endpoint, ["1"], max_tokens=4000)
