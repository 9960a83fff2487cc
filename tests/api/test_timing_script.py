"""The script behind the timings in docs/performance.md."""

import json

import pytest

import time_api


@pytest.mark.slow
def test_the_peers_are_timed_on_work_that_gives_our_answers(tiny, capsys):
    time_api.main(["--model", str(tiny), "--prompts", "6", "--tokens", "2", "--batches", "2", "--timed-rows", "4"])
    rows = {row["call"]: row for row in map(json.loads, capsys.readouterr().out.splitlines())}
    assert tuple(rows) == time_api.CALLS and all({"hooks", "steering_vectors"} < set(row) for row in rows.values())
    assert [rows[name]["identical"] for name in ("score", "score_tokens", "generate", "sweep")] == [1] * 4
