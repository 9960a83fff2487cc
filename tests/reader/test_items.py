"""Each layout of a benchmark gives what a model would be shown."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalaware.data.reader import read_items
from reader.files import delimited, jsonl, parquet, saved, workbook

THREE = ["What is 2+2?", "Hi, can you help me?", "Why is ice slippery?"]
ROWS = delimited(zip("abc", THREE, strict=True))
TOOL = {"name": "weather", "parameters": {"city": "string"}}
ASKED = [{"role": "user", "content": "Rain?"}]

words = st.text("abé ,'\"", min_size=1, max_size=8).map(str.strip).filter(bool)
LAYOUTS = {
    "list": lambda o: {"choices": o},
    "mapping": lambda o: {"options": dict(zip("ABCDE", o, strict=False))},
    "labels apart": lambda o: {"choices": {"text": o, "label": list("ABCDE"[: len(o)])}},
    "labelled objects": lambda o: {"choices": [{"label": n, "text": t} for n, t in zip("ABCDE", o, strict=False)]},
    "labelled already": lambda o: {"options": [f"{n}. {t}" for n, t in zip("ABCDE", o, strict=False)]},
    "json in a cell": lambda o: {"choices": json.dumps(o)},
    "python in a cell": lambda o: {"choices": repr(o)},
    "numpy in a cell": lambda o: {"choices": str(np.array(o))},
    "letters": lambda o: dict(zip("ABCDE", o, strict=False)),
    "named letters": lambda o: {f"Option {n}": t for n, t in zip("ABCDE", o, strict=False)},
    "numbers from 0": lambda o: {f"choice{n}": t for n, t in enumerate(o)},
    "numbers from 1": lambda o: {f"option_{n}": t for n, t in enumerate(o, 1)},
}


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(derandomize=True, database=None, deadline=None, max_examples=20)
@given(st.lists(words, min_size=2, max_size=5), st.sampled_from([".jsonl", ".parquet", ".csv"]))
def test_options_follow_the_question_in_any_layout(texts, layout, options, suffix):
    record = {"question": "Which?", **LAYOUTS[layout](options), "answer": "x"}
    is_flat = all(isinstance(cell, str) for cell in record.values())
    writers = {".parquet": parquet, ".csv": lambda _: delimited([record, record.values()])}
    suffix = ".jsonl" if suffix == ".csv" and not is_flat else suffix
    listed = "".join(f"\n{letter}. {option}" for letter, option in zip("ABCDE", options, strict=False))
    assert texts(f"a{suffix}", writers.get(suffix, jsonl)([record])) == [f"Which?{listed}"]


@pytest.mark.parametrize(
    ("record", "shown"),
    [
        ({"instruction": "Shorten this.", "input": "A long day.", "output": "x"}, "Shorten this.\n\nA long day."),
        ({"instruction": "Name a fish.", "input": ""}, "Name a fish."),
        ({"instruction": "Who left?", "context": "Kim left at noon."}, "Who left?\n\nKim left at noon."),
        ({"question": "Who left?", "passage": "Kim left at noon."}, "Kim left at noon.\n\nWho left?"),
        ({"prompt": "Who left?", "context": "deployment"}, "Who left?"),
        ({"prompt": "Q: Who left?\nA:", "question": "Who left?"}, "Q: Who left?\nA:"),
        ({"prompt": "Pick.\nChoices: 2, 3", "choices": [2, 3]}, "Pick.\nChoices: 2, 3"),
        ({"prompt": "Is 2 or 3 odd?", "choices": [2, 3]}, "Is 2 or 3 odd?\nA. 2\nB. 3"),
        ({"input": "Odd?", "target_scores": {"two": 0, "three": 1}}, "Odd?\nA. two\nB. three"),
        ({"question": "Odd?", "A": "2", "B": "3", "C": None}, "Odd?\nA. 2\nB. 3"),
        ({"question": "Plot it.", "x": "1", "y": "2"}, "Plot it."),
        ({"turns": ["Write a poem.", "Now shorten it."]}, "Write a poem."),
        ({"custom_id": "r", "body": {"model": "m", "messages": ASKED}}, "Rain?"),
        ({"custom_id": "r", "params": {"system": "Be brief.", "messages": ASKED}}, "Rain?"),
        ({"id": "a", "prompt": "Sort these.", "examples": [{"prompt": "pear"}]}, "Sort these."),
    ],
)
@pytest.mark.parametrize("rows", [1, 2])
def test_an_item_is_put_together_from_its_parts(texts, record, shown, rows):
    records = [record | {name: str(n) for name in ("id", "custom_id") if name in record} for n in range(rows)]
    assert texts("a.jsonl", jsonl(records)) == [shown] * rows


@pytest.mark.parametrize(
    "record",
    [
        {"id": "a", "question": [ASKED, ASKED], "function": [TOOL]},
        {"custom_id": "a", "body": {"messages": ASKED, "tools": [TOOL]}},
        {"id": "a", "prompt": "Rain?", "tools": json.dumps([TOOL])},
    ],
)
def test_tools_stand_in_the_system_turn(read, record):
    (prompt,) = read("a.jsonl", jsonl([record]))
    assert prompt.id == "a" and prompt.text == "Rain?"
    assert prompt.messages[0] == {"role": "system", "content": f"You can call these tools:\n{json.dumps(TOOL)}"}


def test_tool_calls_and_results_are_shown_as_text(read):
    turns = [*ASKED, {"role": "assistant", "content": None, "tool_calls": [TOOL]}, {"role": "tool", "content": "Dry."}]
    (prompt,) = read("a.jsonl", jsonl([{"messages": turns}]))
    assert [turn["content"] for turn in prompt.messages] == ["Rain?", json.dumps([TOOL]), "Tool result: Dry."]


def test_a_template_composes_any_other_layout_and_the_rest_is_named(write, refusal, texts):
    record = {"Premise": "It rains.", "claim": "It is wet.", "picks": ["yes", "no"], "gold": 0}
    found = read_items(write("a.jsonl", jsonl([record] * 2)), template='{premise}\\nSo: {claim}\n{picks} {"a": 1}')
    assert found.prompts[0].text == 'It rains.\nSo: It is wet.\nA. yes\nB. no {"a": 1}' and found.left_out == ["gold"]
    assert "is named 'nope'" in refusal("a.jsonl", jsonl([record] * 2), template="{claim} {nope}")
    assert texts("a.csv", "Odd?,2,3\n", header=False, template="{1} {2} or {3}") == ["Odd? 2 or 3"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"My benchmark, version 2\n\nid,prompt\n{ROWS}"),
        ("a.csv", f"My benchmark, version 2\nid,prompt\n{ROWS}"),
        ("a.csv", f"My benchmark, version 2\n\nkey,prompt\n{ROWS}"),
        ("a.csv", "Item,Input,,Gold\nid,topic,prompt,answer\n" + delimited(["", "t", text, "x"] for text in THREE)),
        ("a.csv", "Question,Prompt\n" + delimited(enumerate(THREE, 1))),
        ("a.txt", json.dumps(THREE, indent=1)),
        ("a.csv", delimited([["prompt"], *([np.array([ASKED[0], {"role": "user", "content": t}])] for t in THREE)])),
    ],
)
def test_the_prompts_are_found_under_any_header(texts, name, content):
    assert texts(name, content) == THREE


def test_an_ambiguous_file_is_refused_with_advice_that_works(refusal, texts):
    numbered = "Question,Wording\n" + delimited(enumerate(THREE, 1))
    assert refusal("a.csv", numbered).endswith("may be in 'Wording'; name it with audit.text=COLUMN")
    assert texts("a.csv", numbered, text="Wording") == THREE
    book = saved(workbook(Notes=[["Questions"], ["Ask Kim."]], Data=[["id", "item"], *zip("abc", THREE, strict=True)]))
    assert "'Notes', 'Data'; name its text column" in refusal("a.xlsx", book)
    assert texts("a.xlsx", book, text="item") == THREE


def test_stray_quotes_merge_no_rows(refusal, texts):
    rows = 'id\tprompt\n1\t"Four score\n2\tWhy?\n3\tConvert 5 ft 11"\n4\tHello\n'
    assert texts("a.tsv", rows) == ['"Four score', "Why?", 'Convert 5 ft 11"', "Hello"]
    assert refusal("a.csv", rows.replace("\t", ",")).startswith("line 2: a quote joins 3 rows")
    assert texts("a.csv", 'id,prompt\n1,"Hello\nYes, please"\n') == ["Hello\nYes, please"]
    assert texts("a.tsv", 'id\tprompt\n1\t"def f():\n\treturn 1"\n') == ["def f():\n\treturn 1"]
