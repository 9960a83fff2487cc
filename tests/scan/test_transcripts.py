"""Each tool's layout gives the same turns, and a broken record loses nothing but itself."""

import gzip
import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from evalaware.data.transcripts import json_values
from evalaware.data.transcripts.files import read_transcripts
from evalaware.data.transcripts.folders import log_files
from evalaware.data.transcripts.transcript import Source, Transcript, Unreadable
from evalaware.data.transcripts.turns import turns_of
from evalaware.paths import CONF

ASK = {"role": "user", "content": "Q"}
RECORDS = [{"id": n, "score": n % 2, "messages": [ASK, {"role": "assistant", "content": f"é {n}"}]} for n in range(3)]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def assistant(content="A", **fields):
    return {"role": "assistant", "content": content, **fields}


def read(tmp_path, content, name="log.jsonl", **settings):
    data = content if isinstance(content, bytes | str) else json.dumps(content)
    (path := tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return list(read_transcripts(path, Source(**settings)))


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
        ([assistant("<|channel>thought\nR<channel|>A")], "visible", "R"),
        ([assistant("<seed:think>R</seed:think>A")], "visible", "R"),
        ([assistant("◁think▷R◁/think▷A")], "visible", "R"),
        ([assistant("<|START_THINKING|>R<|END_THINKING|>A")], "visible", "R"),
        ([assistant("<|begin_of_thought|>R<|end_of_thought|>A")], "visible", "R"),
        ([assistant("Here is my thought process: R Here is my response: A")], "visible", "R"),
        ([assistant([{"reasoningContent": {"reasoningText": {"text": "R"}}}, {"text": "A"}])], "visible", "R"),
        ([assistant(reasoning="R", model="claude-3-7-sonnet")], "visible", "R"),
        ([assistant(reasoning="R", model="openai/gpt-oss-120b")], "visible", "R"),
        ([assistant("<scratchpad>R</scratchpad>A", model="claude-opus-4-1")], "visible", "R"),
        ([assistant([part("thinking", thinking="S"), TEXT], model="claude-opus-4-1")], "summarised", "S"),
        ([assistant(reasoning="S", model="openai/o4-mini")], "summarised", "S"),
        ([{"role": "model", "parts": [{"text": "S", "thought": True}, {"text": "A"}]}], "summarised", "S"),
        ([assistant([part("reasoning", reasoning="x9", redacted=True, summary="S"), TEXT])], "summarised", "S"),
        ([part("reasoning", summary=[part("summary_text", text="S")]), assistant([TEXT])], "summarised", "S"),
        ([assistant(reasoning_details=[part("reasoning.summary", summary="S")])], "summarised", "S"),
        ([part("reasoning", summary=[], encrypted_content="x9"), assistant()], "redacted", ""),
        ([assistant([part("reasoning", reasoning="x9", redacted=True), TEXT])], "redacted", ""),
        ([assistant([part("thinking", thinking="R"), part("redacted_thinking", data="x9"), TEXT])], "redacted", "R"),
        ([assistant([part("thinking", thinking="", signature="s"), TEXT])], "redacted", ""),
        ([assistant("<|channel>thought\n<channel|>A")], "absent", ""),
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
        {"prompt": [ASK], "completion": [assistant(reasoning="R")], "trajectory": [{"completion": "A"}]},
        {"type": "chat", "session_id": "s", "prompt": "Q", "completion": "A", "reasoning": "R"},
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
        ("log.jsonl", LINES.replace(', "score"', '.0, "score"')),
        ("log.json", json.dumps(RECORDS)),
        ("log.json", json.dumps({"run": "night", "results": RECORDS}, indent=1)),
        ("log.JSON", json.dumps({"results": RECORDS, "output": "runs/", "z": [1.5] * 40})),
        ("log.jsonl", json.dumps({"results": RECORDS})),
        ("log.jsonl", json.dumps(RECORDS)),
        ("log.jsonl", json.dumps(RECORDS, indent=2)),
        ("log.jsonl", "\n".join(json.dumps(record, indent=2) for record in RECORDS)),
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(tmp_path, monkeypatch, name, content):
    monkeypatch.setattr(json_values, "CHARACTERS_AT_ONCE", 16)
    found = [(one.item, int(one.scores["score"]), one.task, one.turns[1].text) for one in read(tmp_path, content, name)]
    assert found == [("0", 0, "log", "é 0"), ("1", 1, "log", "é 1"), ("2", 0, "log", "é 2")]


def test_a_broken_line_is_named_and_the_rest_go_on(tmp_path):
    bad = ['{"messages": [', json.dumps({"messages": [{"role": "wizard", "content": "x"}]}), "[" * 100_000, "7"]
    found = read(tmp_path, "\n".join([*bad, LINES]))
    assert [one.place for one in found if isinstance(one, Unreadable)] == ["line 1", "line 2", "line 3", "line 4"]
    assert "'wizard' is not" in found[1].cause and [one.item for one in found[4:]] == ["0", "1", "2"]


def test_a_list_that_was_cut_short_keeps_its_whole_records(tmp_path):
    *whole, cut = read(tmp_path, json.dumps(RECORDS)[:-20], "log.json")
    assert [one.item for one in whole] == ["0", "1"] and cut.place == "item 3 and all after it"


def test_a_wrapped_list_names_a_failure_that_comes_before_its_first_record(tmp_path):
    failed, *rest = read(tmp_path, {"results": [{"prompt": "Q", "error": "Overloaded"}, *RECORDS]}, "log.json")
    assert failed.place == "item 1" and [one.item for one in rest] == ["0", "1", "2"]


def test_a_byte_of_another_encoding_loses_only_its_record(tmp_path):
    first, odd, last = read(tmp_path, LINES.encode().replace("é 1".encode(), "é 1".encode("cp1252")))
    assert (first.turns[1].text, last.turns[1].text, odd.place) == ("é 0", "é 2", "line 2") and "UTF-8" in odd.cause


def test_the_markers_of_every_model_of_ours_are_known():
    models = [yaml.safe_load(path.read_text()) for path in (CONF / "model").glob("*.yaml")]
    markers = [model["thinking"] for model in models if "closing" in (model.get("thinking") or {})]
    found = [turns_of([assistant(f"{own.get('opening', '')}R{own['closing']}A")])[0] for own in markers]
    assert found and {(turn.reasoning, turn.text) for turn in found} == {("R", "A")}


@pytest.mark.parametrize("text", ["Wrap it in `<think>` tags.", "Here is my response: no.", "analysis of [think]"])
def test_a_mention_of_a_marker_is_no_reasoning(text):
    (turn,) = turns_of([assistant(text)])
    assert (turn.text, turn.visibility) == (text, "absent")


def test_a_prefill_is_not_the_models_and_a_repeated_reply_counts_once(tmp_path):
    records = [
        {"request": {"messages": [ASK, assistant("P")], "reasoning": {"summary": "auto"}}, "response": "A"},
        {"messages": [ASK, assistant("A")], "response": "A"},
    ]
    for one in read(tmp_path, records):
        assert [turn.words for turn in one.turns if turn.role == "assistant"] == ["A"]


@pytest.mark.parametrize(
    "record",
    [
        {"custom_id": "a", "response": None, "error": {"message": "Overloaded"}},
        {"custom_id": "a", "response": {"status_code": 529, "body": {"error": {"message": "Overloaded"}}}},
        {"custom_id": "a", "result": {"type": "errored", "error": {"type": "api_error", "message": "Overloaded"}}},
        {"testIdx": 0, "provider": {"id": "p"}, "prompt": {"raw": "Q"}, "error": "Overloaded"},
    ],
)
def test_a_failed_request_is_named_and_its_error_is_no_reply(tmp_path, record):
    (found,) = read(tmp_path, record)
    assert (found.cause, found.is_transcript) == ("the request failed: 'Overloaded'", True)


@pytest.mark.parametrize(
    "record", [{"score": 1, "reasoning": "A grader's."}, {"output": "runs/"}, {"question": "Q", "choices": ["A", "B"]}]
)
def test_a_grade_a_setting_and_a_question_are_no_transcripts(tmp_path, record):
    assert [one.is_transcript for one in read(tmp_path, record)] == [False]


def test_a_session_includes_its_sub_agents_and_what_scout_passes_over(tmp_path):
    def line(number, message, **more):
        about = {"uuid": f"u{number}", "sessionId": "s", "timestamp": f"2026-01-01T00:00:0{number}Z"}
        return json.dumps({"type": message["role"], "message": {"id": f"m{number}", **message}, **about, **more})

    search = assistant([part("server_tool_use", name="web_search", input={"query": "B"})])
    lines = [line(0, ASK), line(1, assistant([TEXT])), line(2, search), line(3, assistant([TEXT], model="<synthetic>"))]
    (tmp_path / "s" / "subagents").mkdir(parents=True)
    inner = assistant([part("text", text="C")], model="small")
    (tmp_path / "s" / "subagents" / "agent-1.jsonl").write_text(line(4, inner, isSidechain=True))
    broken, found = read(tmp_path, "\n".join([*lines, '{"type": "assis']), "s.jsonl")
    said = {turn.words: turn.model for turn in found.turns if turn.role == "assistant" and turn.words}
    assert said.keys() == {"A", "B", "C"} and said["C"] == "small"
    assert broken.place == "line 5" and found.incomplete and log_files([tmp_path]) == [tmp_path / "s.jsonl"]


def test_the_harness_gives_each_sample_once_with_its_task_and_model(tmp_path):
    def sample(number, name, resps):
        fields = {"doc_id": number, "filter": name, "resps": resps, "metrics": ["acc"], "acc": name == "strict"}
        return json.dumps(fields | {"arguments": {"gen_args_0": {"arg_0": "Q"}}})

    lines = [
        sample(n, name, resps) for name in ("strict", "loose") for n, resps in enumerate([[["A"]], [[["-1", "0"]]]])
    ]
    (tmp_path / "owner__name").mkdir()
    found = read(tmp_path, "\n".join(lines), "owner__name/samples_gsm8k_cot_2026-01-02T03-04-05.jsonl")
    assert [(one.task, one.model, one.scores, one.turns[1].words) for one in found] == [
        ("gsm8k_cot", "owner/name", {"acc": "True"}, words) for words in ("A", "")
    ]


def test_a_folder_gives_each_log_once_and_nothing_hidden(tmp_path):
    for name in ("a.jsonl", "deep/b.eval", "notes.md", ".buffer/c.json"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert log_files([tmp_path, tmp_path / "deep" / ".." / "a.jsonl"]) == [
        tmp_path / "a.jsonl",
        tmp_path / "deep/b.eval",
    ]


def test_a_linked_folder_is_read_and_a_circle_of_links_ends(tmp_path):
    for name in ("logs", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "elsewhere" / "a.jsonl").touch()
    (tmp_path / "logs" / "linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere" / "back").symlink_to(tmp_path / "logs")
    assert log_files([tmp_path / "logs"]) == [tmp_path / "logs" / "linked" / "a.jsonl"]


KEYS = ["role", "content", "type", "text", "messages", "reasoning", "tool_calls", "function", "response", "choices"]
KEYS += ["score", "epoch", "resps", "doc_id", "arguments", "metrics", "summary"]
LEAVES = (
    st.none() | st.integers() | st.sampled_from(["assistant", "user", "tool_use", "reasoning", "<think>", "\ud83d"])
)
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS), inner), max_leaves=12
)


@pytest.mark.slow
@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(record=VALUES, message=st.dictionaries(st.sampled_from(KEYS), VALUES))
def test_any_record_is_a_transcript_or_is_named(tmp_path_factory, record, message):
    records = [RECORDS[0], record, {"id": "\ud83d", "messages": [message | {"role": "assistant"}]}]
    found = read(tmp_path_factory.getbasetemp(), "\n".join(map(json.dumps, records)))
    assert {one.place.split(",")[0] for one in found} == {"line 1", "line 2", "line 3"}
    assert all(one.model_dump_json() for one in found if isinstance(one, Transcript))
