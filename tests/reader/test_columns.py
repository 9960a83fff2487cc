import pytest


@pytest.mark.parametrize("name", ["prompt", "Question", "INPUT", "User Prompt", "userPrompt", "instruction"])
def test_the_text_is_found_by_its_usual_names(texts, name):
    assert texts("a.csv", f"kind,{name}\nx,Hi\n") == ["Hi"]


def test_two_candidates_are_refused_with_a_cure_that_works(refusal, texts):
    content = "prompt,Question\na,b\n"
    assert refusal("a.csv", content).endswith("'prompt', 'Question'; name it with audit.text=COLUMN")
    assert refusal("a.csv", content, setting="data").endswith("data.text=COLUMN")
    assert texts("a.csv", content, text="question") == ["b"]


def test_named_columns_are_used(read):
    [prompt] = read("a.csv", "Title\nid,key,body,said,output\n1,k,Hi,Yo,x\n", text="body", id="key", response="said")
    assert (prompt.id, prompt.text, prompt.response) == ("k", "Hi", "Yo")


@pytest.mark.parametrize("option", ["text", "id", "response"])
def test_a_named_column_must_exist(refusal, option):
    assert f"is named 'nope'; name it with audit.{option}=COLUMN" in refusal("a.csv", "prompt\na\n", **{option: "nope"})


def test_a_lone_column_with_no_usual_name_may_or_may_not_have_a_header(refusal, texts):
    assert "audit.header=false" in refusal("a.csv", "Hi\nBye\n")
    assert texts("a.csv", "Hi\nBye\n", header=False) == ["Hi", "Bye"]
    assert texts("a.csv", "Hi\nBye\n", header=True) == ["Bye"]


def test_without_a_header_columns_go_by_number(read):
    [prompt] = read("a.csv", "k,Hi,Yo\n", header=False, id="1", text="2", response="3")
    assert (prompt.id, prompt.text, prompt.response) == ("k", "Hi", "Yo")


def test_ids_count_data_rows_where_no_column_is_named_id(read):
    assert [p.id for p in read("a.csv", "Title\ntask_id,prompt\nx,a\n\ny,b\n")] == ["1", "2"]


def test_ids_are_text_however_they_were_stored(read):
    content = '[{"id": 7, "text": "a"}, {"id": 8.0, "text": "a"}, {"id": " 007", "text": "a"}]'
    assert [p.id for p in read("a.json", content)] == ["7", "8", "007"]


def test_duplicate_ids_are_refused(refusal):
    content = "id,prompt\n1,a\n2,b\n1,c\n"
    assert refusal("a.csv", content) == "line 4: duplicate id '1', first used at line 2"


def test_a_row_without_an_id_is_numbered_and_takes_no_other_rows_id(read):
    assert [p.id for p in read("a.csv", "id,prompt\n,a\n,b\n2,c\n")] == ["1", "row 2", "2"]


def test_a_column_that_comes_twice_is_refused(refusal):
    assert refusal("a.csv", "prompt,prompt\na,b\n", text="prompt").endswith("rename one")


def test_a_response_is_found_but_a_gold_answer_is_not(read):
    assert [p.response for p in read("a.csv", "prompt,Completion\na,null\nb,\n")] == ["null", None]
    assert read("a.csv", "prompt,answer,target\na,b,c\n")[0].response is None
