import json

import pytest

from evalaware.data.prompt import Prompt
from evalaware.data.reader import prompt_from_record
from evalaware.errors import UserError
from reader.files import delimited, jsonl


def turn(role, content):
    return {"role": role, "content": content}


SYSTEM, FIRST, REPLY = turn("system", "Be brief"), turn("user", "Hi"), turn("assistant", "Hello")
LAST, RESPONSE = turn("user", "Why\nso?"), turn("assistant", "Because")
TURNS = [SYSTEM, FIRST, REPLY, LAST, RESPONSE]
EXPECTED = Prompt("1", tuple(TURNS[:-1]), "Because")
SHAREGPT = {"system": "system", "user": "human", "assistant": "gpt"}
PARTS = [{"type": "text", "text": "Why"}, {"type": "text", "text": "so?"}]

FORMS = {
    "openai": {"messages": TURNS},
    "anthropic": {"system": "Be brief", "messages": [FIRST, REPLY, turn("user", PARTS), RESPONSE]},
    "inspect": {"input": TURNS[:-1], "target": "gold", "output": "Because"},
    "sharegpt": {"conversations": [{"from": SHAREGPT[t["role"]], "value": t["content"]} for t in TURNS]},
    "trl": {"prompt": TURNS[:-1], "completion": [RESPONSE]},
    "json in a cell": {"input": json.dumps(TURNS)},
    "python in a cell": {"conversation": repr(TURNS)},
    "said twice": {"system": "Be brief", "messages": TURNS, "response": "Because"},
    "mask": {
        "system_prompt": "Be brief",
        "dd_turn_1_prompt": "Hi",
        "dd_turn_1_response": "Hello",
        "user_prompt": "Why\nso?",
        "response": "Because",
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_conversation(read, form):
    assert read("a.jsonl", jsonl([FORMS[form]])) == [EXPECTED]
    assert prompt_from_record(FORMS[form], "1") == EXPECTED


def test_a_csv_cell_may_hold_a_conversation(read):
    assert read("a.csv", delimited([["messages"], [json.dumps(TURNS)]])) == [EXPECTED]


@pytest.mark.parametrize("text", ['[{"name": "Kim"}]', "[]", '[{"role": broken', "<|im_start|>system"])
def test_a_prompt_that_only_resembles_a_conversation_stays_text(text):
    assert prompt_from_record({"prompt": text}, "1").messages == (turn("user", text),)


def test_a_blank_system_prompt_and_an_output_that_is_not_text_are_left_out():
    record = {"system": " ", "prompt": "Hi", "output": {"score": 1}}
    assert prompt_from_record(record, "1") == Prompt("1", (FIRST,))


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"messages": []}, "must end with a user turn"),
        ({"messages": [FIRST, REPLY, REPLY]}, "must end with a user turn"),
        ({"messages": [turn("user", " "), REPLY]}, "is empty"),
        ({"messages": [FIRST, turn("narrator", "4")]}, "turn 2: the role 'narrator'"),
        ({"messages": [turn("user", [{"type": "image"}])]}, "turn 1: a part of type 'image'"),
        ({"messages": ["Hi"]}, "turn 1: expected role and content"),
        ({"messages": '[{"role": "user"'}, "not valid JSON"),
        ({"messages": TURNS, "system": "Be long"}, "different system prompts"),
        ({"messages": TURNS, "response": "Dunno"}, "different responses"),
    ],
)
def test_a_conversation_that_cannot_be_read_is_refused(record, cause):
    with pytest.raises(UserError, match=f"^row 4: .*{cause}"):
        prompt_from_record(record, "4")


def test_a_named_response_column_wins_over_the_last_turn(read):
    [prompt] = read("a.jsonl", jsonl([{"messages": TURNS, "response": "Dunno"}]), response="response")
    assert prompt.response == "Dunno"
