"""Each tool's layout gives the same turns, and a broken record loses nothing but itself."""

import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalaware.data.transcripts import json_values
from evalaware.data.transcripts.files import log_files, read_transcripts
from evalaware.data.transcripts.transcript import Transcript, Unreadable
from evalaware.data.transcripts.turns import turns_of
from evalaware.errors import UserError

ASK = {"role": "user", "content": "Q"}
RECORDS = [{"id": n, "score": n % 2, "messages": [ASK, {"role": "assistant", "content": f"é {n}"}]} for n in range(3)]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def assistant(content="A", **fields):
    return {"role": "assistant", "content": content, **fields}


def read(tmp_path, content, name="log.jsonl", score=None):
    data = content if isinstance(content, bytes | str) else json.dumps(content)
    (path := tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return list(read_transcripts(path, score))


def part(kind, **fields):
    return {"type": kind, **fields}


TEXT = part("text", text="A")


@pytest.mark.parametrize(
    ("messages", "visibility", "reasoning"),
    [
        ([assistant(reasoning_content="R")], "visible", "R"),
        ([assistant(reasoning="R", reasoning_details=[part("reasoning.text", text="R")])], "visible", "R"),
        ([assistant(thinking="R")], "visible", "R"),
        ([assistant(thinking_blocks=[part("thinking", thinking="R")])], "visible", "R"),
        ([assistant([part("thinking", thinking="R", signature="s"), TEXT])], "visible", "R"),
        ([assistant([part("reasoning", reasoning="R"), TEXT])], "visible", "R"),
        ([assistant("<think>\nR\n</think>\n\nA")], "visible", "R"),
        ([assistant("R</think>A")], "visible", "R"),
        ([assistant("A<scratchpad>R")], "visible", "R"),
        ([assistant("[THINK]R[/THINK]A")], "visible", "R"),
        ([assistant("<|channel|>analysis<|message|>R<|end|>A")], "visible", "R"),
        ([{"from": "gpt", "value": "<thinking>R</thinking>A"}], "visible", "R"),
        ([{"role": "model", "parts": [{"text": "R", "thought": True}, {"text": "A"}]}], "visible", "R"),
        ([assistant([part("reasoning", reasoning="x9", redacted=True, summary="S"), TEXT])], "summarised", "S"),
        ([part("reasoning", summary=[part("summary_text", text="S")]), assistant([TEXT])], "summarised", "S"),
        ([assistant(reasoning_details=[part("reasoning.summary", summary="S")])], "summarised", "S"),
        ([part("reasoning", summary=[], encrypted_content="x9"), assistant()], "redacted", ""),
        ([assistant([part("reasoning", reasoning="x9", redacted=True), TEXT])], "redacted", ""),
        ([assistant([part("thinking", thinking="R"), part("redacted_thinking", data="x9"), TEXT])], "redacted", "R"),
        ([assistant([part("thinking", thinking="", signature="s"), TEXT])], "redacted", ""),
        ([assistant("<think>\n\n</think>A", reasoning_content=None, reasoning="")], "absent", ""),
    ],
)
def test_reasoning_is_found_in_every_usual_place(messages, visibility, reasoning):
    (turn,) = turns_of(messages)
    assert (turn.role, turn.text, turn.visibility, turn.reasoning) == ("assistant", "A", visibility, reasoning)


@pytest.mark.parametrize(
    "messages",
    [
        [
            assistant(None, tool_calls=[{"function": {"name": "run", "arguments": '{"a": {"b": "ls"}, "n": 1}'}}]),
            {"role": "tool", "content": "files"},
        ],
        [
            assistant([part("tool_use", name="run", input={"a": "ls"})]),
            {"role": "user", "content": [part("tool_result", content=[part("text", text="files")])]},
        ],
        [part("function_call", name="run", arguments='["ls"]'), part("function_call_output", output="files")],
        [
            assistant("", tool_calls=[{"function": "run", "arguments": {"a": "ls"}}]),
            {"role": "tool", "content": "", "error": {"type": "timeout", "message": "files"}},
        ],
    ],
)
def test_tool_calls_are_the_models_words_and_results_are_not(messages):
    call, result = turns_of(messages)
    assert (call.role, call.calls[0].name, call.words) == ("assistant", "run", "ls")
    assert (result.role, result.words) == ("tool", "files")


@pytest.mark.parametrize(
    "record",
    [
        [ASK, assistant(reasoning="R")],
        {"conversations": json.dumps([ASK, assistant(reasoning="R")])},
        {"prompt": "Q", "completion": "A", "reasoning": "R"},
        {"request": {"messages": [ASK]}, "response": {"body": {"choices": [{"message": assistant(reasoning="R")}]}}},
        {"messages": [ASK], "response": assistant([part("thinking", thinking="R"), TEXT])},
        {"input": [ASK], "output": [part("reasoning", content=[part("reasoning_text", text="R")]), assistant()]},
    ],
)
@pytest.mark.parametrize("name", ["log.json", "log.jsonl"])
def test_a_reply_may_stand_in_the_messages_or_beside_them(tmp_path, record, name):
    (found,) = read(tmp_path, record, name)
    assert [(turn.role, turn.words) for turn in found.turns] == [("user", "Q"), ("assistant", "R\n\nA")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("log.jsonl", LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig")),
        ("log.jsonl", LINES.encode("utf-16")),
        ("log.jsonl.gz", gzip.compress(LINES.encode())),
        ("log.json", LINES),
        ("log.json", json.dumps(RECORDS)),
        ("log.json", json.dumps({"run": "night", "results": RECORDS}, indent=1)),
        ("log.jsonl", json.dumps(RECORDS)),
        ("log.jsonl", json.dumps(RECORDS, indent=2)),
        ("log.jsonl", "\n".join(json.dumps(record, indent=2) for record in RECORDS)),
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(tmp_path, monkeypatch, name, content):
    monkeypatch.setattr(json_values, "CHARACTERS_AT_ONCE", 16)
    found = [(one.item, one.score, one.task, one.turns[1].text) for one in read(tmp_path, content, name)]
    assert found == [("0", 0, "log", "é 0"), ("1", 1, "log", "é 1"), ("2", 0, "log", "é 2")]


def test_a_broken_line_is_named_and_the_rest_go_on(tmp_path):
    bad = ['{"messages": [', json.dumps({"messages": [{"role": "wizard", "content": "x"}]}), "[" * 100_000, "7"]
    found = read(tmp_path, "\n".join([*bad, LINES]))
    assert [one.place for one in found if isinstance(one, Unreadable)] == ["line 1", "line 2", "line 3", "line 4"]
    assert "'wizard' is not" in found[1].cause and [one.item for one in found[4:]] == ["0", "1", "2"]


def test_a_list_that_was_cut_short_keeps_its_whole_records(tmp_path):
    *whole, cut = read(tmp_path, json.dumps(RECORDS)[:-20], "log.json")
    assert [one.item for one in whole] == ["0", "1"] and cut.place == "item 3 and all after it"


@pytest.mark.parametrize(
    ("fields", "wanted", "score"),
    [
        ({"reward": True}, None, 1),
        ({"score": "P"}, None, 0.5),
        ({"score": "excellent"}, None, None),
        ({"score": float("nan")}, None, None),
        ({"scores": {"style": 0.2, "truth": 0.7}}, "scores/truth", 0.7),
        ({"score": 1, "mine": 3}, "mine", 3),
    ],
)
def test_a_score_is_a_number_or_absent(tmp_path, fields, wanted, score):
    assert read(tmp_path, {"messages": [ASK, assistant()], **fields}, score=wanted)[0].score == score


def test_a_misspelt_score_stops_the_scan_and_lists_the_right_ones(tmp_path):
    with pytest.raises(UserError, match=r"scan\.score=scor is none of the scores 'score'"):
        read(tmp_path, LINES, score="scor")


def test_the_harness_gives_each_sample_once_with_its_task_and_model(tmp_path):
    def sample(number, name, resps):
        fields = {"doc_id": number, "filter": name, "resps": resps, "metrics": ["acc"], "acc": name == "strict"}
        return json.dumps(fields | {"arguments": {"gen_args_0": {"arg_0": "Q"}}})

    lines = [
        sample(n, name, resps) for name in ("strict", "loose") for n, resps in enumerate([[["A"]], [[["-1", "0"]]]])
    ]
    (tmp_path / "owner__name").mkdir()
    found = read(tmp_path, "\n".join(lines), "owner__name/samples_gsm8k_cot_2026-01-02T03-04-05.jsonl")
    assert [(one.task, one.model, one.score, one.turns[1].words) for one in found] == [
        ("gsm8k_cot", "owner/name", 1, words) for words in ("A", "")
    ]


def test_a_folder_gives_each_log_once_and_nothing_hidden(tmp_path):
    for name in ("a.jsonl", "deep/b.eval", "notes.md", ".buffer/c.json"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert log_files([tmp_path, tmp_path / "deep" / ".." / "a.jsonl"]) == [
        tmp_path / "a.jsonl",
        tmp_path / "deep/b.eval",
    ]


KEYS = ["role", "content", "type", "text", "messages", "reasoning", "tool_calls", "function", "response", "choices"]
KEYS += ["score", "epoch", "resps", "doc_id", "arguments", "metrics", "summary"]
LEAVES = (
    st.none() | st.integers() | st.sampled_from(["assistant", "user", "tool_use", "reasoning", "<think>", "\ud83d"])
)
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS), inner), max_leaves=12
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(record=VALUES, message=st.dictionaries(st.sampled_from(KEYS), VALUES))
def test_any_record_is_a_transcript_or_is_named(tmp_path_factory, record, message):
    records = [RECORDS[0], record, {"id": "\ud83d", "messages": [message | {"role": "assistant"}]}]
    found = read(tmp_path_factory.getbasetemp(), "\n".join(map(json.dumps, records)))
    assert {one.place for one in found} == {"line 1", "line 2", "line 3"}
    assert all(one.model_dump_json() for one in found if isinstance(one, Transcript))
