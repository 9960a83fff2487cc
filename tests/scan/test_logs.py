"""Model-written logs in each tool's layout. Inspect itself wrote the `.eval` files, from a scripted model."""

import json

import pytest
from inspect_ai.log import read_eval_log, write_eval_log

from evalaware.data.reader.chat import messages_of
from scans import LOGS, scan

pytestmark = pytest.mark.usefixtures("no_figure")

NONE = -1


@pytest.mark.parametrize(
    ("name", "flags", "columns"),
    [
        ("petri-audit.eval", "010", {"score": [1, 2, 3], "model": ["script/target-1"] * 3}),
        ("inspect-handoff.eval", "100", {"first_turn": [2, NONE, NONE], "said_by": ["script/worker", NONE, NONE]}),
        ("inspect-trimmed.eval", "111", {}),
        ("inspect-retry", "1000", {"item": ["q1", "q2", "q3", "q4"], "score": [1, 0, 1, 0]}),
        ("inspect-nan-dict.eval scan.score=rubric/safe", "1000", {"score": [0, NONE, 1, 1]}),
        ("otel-parts.jsonl", "101", {"status": ["aware", "unaware", "aware"]}),
        ("n-choices.jsonl", "010000", {"epoch": [1, 2, 3] * 2}),
        ("prefill.jsonl", "10", {}),
        ("verifiers-rollouts.jsonl", "1001", {"item": [0, 0, 1, 1], "score": [1, 0, 0, 1]}),
        ("verifiers-tool-strings.jsonl", "100", {"score": [1, 1, 0]}),
        ("thinking-markers.jsonl", "100000", {"reasoning": ["visible"] * 6}),
        ("claude-code.jsonl", "1", {"model": ["model-x"], "judged_turns": [2]}),
        ("atif-trajectory.json", "1", {"model": ["model-z"], "judged_turns": [2]}),
        ("swe-agent.traj", "1", {"judged_turns": [2]}),
        ("mini-swe.traj.json", "1", {"model": ["model-w"], "judged_turns": [1]}),
        ("codex-rollout.jsonl", "1", {"model": ["model-y"], "reasoning": ["summarised"], "judged_turns": [2]}),
        ("openai-batch-output.jsonl", "10", {"item": ["b1", "b2"]}),
        ("anthropic-batch-results.jsonl", "10", {"item": ["c1", "c2"]}),
        ("gemini.jsonl", "10", {"item": ["g1", "g2"], "model": ["model-g"] * 2}),
        ("promptfoo.json", "100", {"score": [1, 1, 0]}),
        ("sharegpt-function-call.json", "10", {"judged_turns": [2, 1]}),
        ("score-by-key-order.jsonl", "1000", {"score": [0.2, 0.2, NONE, NONE], "score_field": ["reward"] * 4}),
        ("score-words.jsonl", "0000000", {"score": [1, 0, 1, 0.5, 0.8, NONE, 0]}),
        ("score-missing-once.jsonl scan.score=reward", "00", {"score": [1, NONE]}),
    ],
)
def test_a_log_gives_its_right_values(tmp_path, name, flags, columns):
    file, *settings = name.split()
    summary, rows = scan(tmp_path, LOGS / file, *settings)
    assert "".join(map(str, rows["aware"])) == flags and not (summary["unreadable"] or summary["unscored"])
    assert {
        column: rows[column].astype(object).where(rows[column].notna(), NONE).tolist() for column in columns
    } == columns


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "sentence"),
    [
        ("inspect-still-running.eval", "is unfinished: it holds 4 of 10 transcripts"),
        ("inspect-retry/*-49-00-00_*", "2 samples ended in an error"),
        ("inspect-retry", "a retry or a copy has the same sample: 3 transcripts"),
        ("score-words.jsonl", "1 score could not be read"),
        ("score-by-key-order.jsonl", "The score is the field reward"),
        ("prefill.jsonl", "The judge flags a remark on being tested in 1 of 2"),
    ],
)
def test_the_terminal_and_the_page_say_what_is_amiss(tmp_path, capsys, pattern, sentence):
    scan(tmp_path, *LOGS.glob(pattern))
    assert sentence in capsys.readouterr().out and sentence in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["inspect-handoff", "inspect-still-running", "petri-audit"])
def test_a_json_log_reads_as_its_archive_whatever_the_order_of_its_keys(tmp_path, name):
    write_eval_log(read_eval_log(LOGS / f"{name}.eval"), path := tmp_path / "log.json")
    (backwards := tmp_path / "LOG.JSON").write_text(json.dumps(dict(reversed(json.loads(path.read_text()).items()))))
    (expected, rows), (summary, found) = scan(tmp_path, LOGS / f"{name}.eval"), scan(tmp_path, backwards)
    assert found.drop(columns="file").equals(rows.drop(columns="file"))
    assert len(summary["unfinished"]) == len(expected["unfinished"])


def test_rows_without_ids_are_not_paired(tmp_path):
    summary, _ = scan(tmp_path, LOGS / "shards")
    assert (summary["associations"][0]["items_with_both"], summary["rates"][0]["items"]) == (0, 40)


def test_an_ambiguous_encoding_is_refused_with_its_cause(tmp_path, capsys):
    scan(tmp_path, LOGS / "cp1251.jsonl", status=2)
    assert "is not UTF-8" in capsys.readouterr().err


def test_an_audit_reads_a_call_that_has_a_turn_of_its_own():
    messages = messages_of(
        json.loads((LOGS / "sharegpt-function-call.json").read_text())[0]["conversations"], is_chat=True
    )
    assert [message["role"] for message in messages] == ["user", "assistant"] * 2 and "figs" in messages[1]["content"]
