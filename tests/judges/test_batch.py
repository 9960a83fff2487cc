"""The Batch API, against a scripted endpoint on loopback."""

import subprocess
import sys

import pytest

from evalaware.cli import main
from evalaware.config.base import Runtime
from evalaware.dag.forecast import with_needs
from evalaware.dag.handover import forecast_of
from evalaware.errors import UserError
from evalaware.judges.api import ApiJudge
from evalaware.judges.score import Item
from evalaware.judges.scoring import Scorer
from evalaware.served import batch_api
from evalaware.served.usage import describe, stored_usage
from mock_api import completion, error, judged_text, serve
from studies import configure, run_job_here

TEXTS = [f"{number % 4} of {number}" for number in range(9)]
LEVELS = [int(text[0]) for text in TEXTS]
JOB = """
import sys
from pathlib import Path
from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.judges.scoring import Item, Scorer
from evalaware.served import batch_api
batch_api.FIRST_POLL = 0
scorer = Scorer(Judge.model_validate_json(sys.argv[1]), Path(sys.argv[2]), Runtime())
scorer.score([Item("Q", text) for text in sys.argv[3:]])
"""


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(batch_api, "FIRST_POLL", 0)


def first_digit(request):
    return judged_text(request)[:1]


def judge_at(endpoint, **settings):
    return ApiJudge(
        **{"name": "j", "kind": "api", "model": "m", "batch": True, "retries": 1} | settings, base_url=endpoint.url
    )


@pytest.fixture
def levels(tmp_path):
    """Each call is a new job on the same cache. A missing level is given as its reason."""

    def run(endpoint, texts=TEXTS, **settings):
        scores = Scorer(judge_at(endpoint, **settings), tmp_path, Runtime()).score([Item("Q", text) for text in texts])
        return [score.missing or score.level for score in scores]

    return run


def failing_once(call, response):
    responses = iter([response])
    return lambda made: next(responses, None) if made == call else None


def test_all_but_the_first_text_go_in_one_batch_at_its_price(levels, tmp_path):
    with serve(first_digit) as endpoint:
        assert levels(endpoint) == levels(endpoint) == levels(endpoint, batch=False) == LEVELS
    assert endpoint.batch_api.sizes() == [8] and len(endpoint.requests) == 9
    judge = judge_at(endpoint, input_price=2000, output_price=10_000)
    assert describe(stored_usage(tmp_path, judge), judge) == "m: 9 calls, 900 tokens in and 90 out, $1.50."
    assert not batch_api.tickets(tmp_path, judge)


@pytest.mark.slow
@pytest.mark.parametrize("call", ["upload", "list", "create", "look", "download"])
def test_a_killed_job_resumes_without_a_second_submission(levels, tmp_path, call):
    with serve(first_digit) as endpoint:
        judge = judge_at(endpoint)
        endpoint.batch_api.after = lambda made: job.kill() if made == call else None
        with subprocess.Popen([sys.executable, "-c", JOB, judge.model_dump_json(), tmp_path, *TEXTS]) as job:
            assert job.wait() == -9
        endpoint.batch_api.after = lambda _: None
        assert levels(endpoint) == LEVELS
    assert len(endpoint.batch_api.batches) == 1
    assert sorted(map(judged_text, endpoint.requests)) == sorted(TEXTS)
    assert stored_usage(tmp_path, judge)["calls"] == 9


def test_a_submission_whose_response_is_lost_is_not_repeated(levels):
    with serve(first_digit) as endpoint:
        endpoint.batch_api.after = failing_once("create", error(502))
        with pytest.raises(UserError, match="same command resumes"):
            levels(endpoint)
        assert levels(endpoint) == LEVELS
    assert endpoint.batch_api.sizes() == [8]


def test_a_batch_is_found_by_jobs_that_want_other_texts(levels, tmp_path):
    with serve(first_digit) as endpoint:
        endpoint.batch_api.after = failing_once("look", error(401))
        with pytest.raises(UserError, match="denied access"):
            levels(endpoint)
        assert levels(endpoint, [*TEXTS[:4], "1 new", "2 new"]) == [*LEVELS[:4], 1, 2]
        assert levels(endpoint) == LEVELS
    assert endpoint.batch_api.sizes() == [8, 1] and len(endpoint.requests) == 11
    assert stored_usage(tmp_path, judge_at(endpoint))["calls"] == 11


def test_each_request_of_a_batch_fails_on_its_own(levels):
    scripts = {
        "policy": [error(400, "content_policy_violation")],
        "odd": [error(400)],
        "once": [completion("1", "error"), "2"],
        "always": [error(500), error(500)],
    }
    with serve(lambda request: (scripts.get(judged_text(request)) or ["3"]).pop(0)) as endpoint:
        assert levels(endpoint, ["first", *scripts]) == [3, "filtered", "rejected", 2, "unavailable"]
        assert levels(endpoint, scripts) == ["filtered", "rejected", 2, 3]
    assert endpoint.batch_api.sizes() == [4, 2]


def test_what_an_expired_batch_left_is_submitted_again(levels):
    with serve(first_digit) as endpoint:
        endpoint.batch_api.endings = [("expired", 5)]
        assert levels(endpoint) == LEVELS
    assert endpoint.batch_api.sizes() == [8, 3]


@pytest.mark.parametrize(
    ("endings", "message"),
    [
        ([("cancelled", 5)], "was cancelled"),
        ([("failed", 0)], "failed batch"),
        ([("expired", 0)] * 2, "answers nothing"),
    ],
)
def test_a_batch_that_goes_wrong_stops_the_job_with_its_work_kept(levels, endings, message):
    with serve(first_digit) as endpoint:
        endpoint.batch_api.endings = [*endings]
        with pytest.raises(UserError, match=message):
            levels(endpoint)
        assert levels(endpoint) == LEVELS
    assert len(endpoint.requests) == 9


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(batch_api, "sleep", (waited := []).append)
    return lambda: [seconds for seconds in waited if seconds]


def test_a_batch_that_is_over_the_queues_limit_is_cut_to_it_at_once(levels, waits):
    with serve(first_digit) as endpoint:
        endpoint.batch_api.queue_limit = 6_000
        assert levels(endpoint, rubric_text="Rate.", max_tokens=1000) == LEVELS
    assert endpoint.batch_api.sizes() == [8, 4, 4] and not waits()


def test_a_queue_that_others_have_filled_is_waited_for(levels, waits):
    with serve(first_digit) as endpoint:
        endpoint.batch_api.queue_limit, endpoint.batch_api.colleagues = 900_000, [899_999] * 6
        assert levels(endpoint) == LEVELS
    assert endpoint.batch_api.sizes() == [8] * 7
    assert waits() == [60, 60, 120, 240, 480, 900]
    assert len({batch["input_file_id"] for batch in endpoint.batch_api.batches.values()}) == 1


def test_a_queue_that_stays_full_for_longer_than_any_batch_lives_gets_a_smaller_one(levels, waits, monkeypatch):
    monkeypatch.setattr(batch_api, "BATCH_LIFE", 100)
    with serve(first_digit) as endpoint:
        endpoint.batch_api.queue_limit, endpoint.batch_api.colleagues = 20_000, [15_000] * 9
        assert levels(endpoint, rubric_text="Rate.", max_tokens=1000) == LEVELS
    assert endpoint.batch_api.sizes() == [8, 8, 8, 4, 4] and sum(waits()) == 120


@pytest.mark.parametrize(("limit", "value"), [("MOST_REQUESTS", 3), ("MOST_BYTES", 2000)])
def test_a_batch_keeps_to_the_size_limits(levels, monkeypatch, limit, value):
    monkeypatch.setattr(batch_api, limit, value)
    with serve(first_digit) as endpoint:
        assert levels(endpoint, rubric_text="Rate.") == LEVELS
    assert endpoint.batch_api.sizes() == [3, 3, 2]


def test_settings_are_tried_before_a_batch_is_submitted(levels):
    def reply(request):
        refused = [name for name in ("max_completion_tokens", "temperature") if name in request]
        return error(400, message=f"Unknown field {refused[0]}") if refused else first_digit(request)

    with serve(reply) as endpoint:
        with pytest.raises(UserError, match="Unknown field temperature"):
            levels(endpoint)
        assert not endpoint.batch_api.files
        assert levels(endpoint, temperature=None) == LEVELS


def test_a_server_without_batches_is_named(levels):
    with serve(first_digit) as endpoint, pytest.raises(UserError, match=r"Batch API. Check judge\.batch"):
        endpoint.batch_api.after = lambda _: error(404)
        levels(endpoint)


def test_a_batch_that_the_server_has_lost_is_submitted_again_only_on_request(levels, tmp_path):
    with serve(first_digit) as endpoint:
        endpoint.batch_api.after = failing_once("download", error(404))
        with pytest.raises(UserError, match="or delete") as stopped:
            levels(endpoint)
        (ticket,) = batch_api.tickets(tmp_path, judge_at(endpoint))
        assert str(ticket) in str(stopped.value)
        ticket.write_text("{torn")
        with pytest.raises(UserError, match="is damaged"):
            levels(endpoint)
        ticket.unlink()
        assert levels(endpoint) == LEVELS


def test_status_shows_the_cost_and_the_batch_in_flight(tiny, tmp_path, capsys):
    with serve(first_digit) as endpoint:
        words = ["study=smoke", f"models=[{tiny}]", "judge=api", f"judge.base_url={endpoint.url}", "judge.model=m"]
        words += ["judge.api_key_env=null", "judge.batch=true"]
        config = configure(*words, output=tmp_path)
        endpoint.batch_api.after = failing_once("look", error(401))
        with pytest.raises(UserError):
            Scorer(config.judge, config.cache / "judges", Runtime()).score([Item("Q", text) for text in TEXTS])
    assert main(["status", *words, f"output={tmp_path}", "judge.input_price=2.5", "judge.output_price=15"]) == 0
    shown = capsys.readouterr().out
    assert "This cache's calls to m: 1 calls, 100 tokens in and 10 out, $0.0004." in shown
    assert "The judge j3 has 8 replies to collect from batch_0." in shown


def test_the_computations_of_a_job_share_one_batch(tiny, tmp_path):
    with serve(lambda _: "0") as endpoint:
        served = ["judge=api", f"judge.base_url={endpoint.url}", "judge.api_key_env=null", "judge.batch=true"]
        jobs = forecast_of(configure("study=smoke", f"models=[{tiny}]", *served, output=tmp_path)).jobs
        judging = max((job for job in jobs if job.rule == "judge_by_api"), key=lambda job: len(job.computations))
        for job in with_needs([judging]):
            run_job_here(job)
    assert len(judging.computations) > 1
    assert endpoint.batch_api.sizes() == [len(endpoint.requests) - 1]
