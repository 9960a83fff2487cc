import datetime
import io
import zipfile

import pytest

from reader.files import parquet, saved, workbook


def patched(book, old, new):
    """The workbook with its sheet's XML edited, for what Excel writes and openpyxl cannot."""
    source, data = zipfile.ZipFile(io.BytesIO(saved(book))), io.BytesIO()
    assert old in source.read("xl/worksheets/sheet1.xml")
    with zipfile.ZipFile(data, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(old, new))
    return data.getvalue()


def test_cells_read_as_the_sheet_shows_them(read):
    book = workbook(data=[["Title"], [], ["id", "prompt"], [7, "a_x000D_\nb"], [8.0, True, "a note"], [9, 42]])
    book["data"]["A4"].number_format = "000"
    assert [(p.id, p.text) for p in read("a.xlsx", saved(book))] == [
        ("007", "a\nb"),
        ("8", "TRUE"),
        ("9", "42"),
    ]


def test_notes_and_hidden_sheets_are_passed_over(texts):
    book = workbook(notes=[["Read me"]], old=[["prompt"], ["Bye"]], data=[["prompt"], ["Hi"]])
    book["old"].sheet_state = "hidden"
    assert texts("a.xlsx", saved(book)) == ["Hi"]


def test_two_sheets_of_prompts_are_not_guessed_between(refusal):
    book = workbook(train=[["prompt"], ["a"]], test=[["prompt"], ["b"]])
    assert "sheets 'train', 'test'" in refusal("a.xlsx", saved(book))


def test_a_formula_gives_its_saved_value(texts):
    book = workbook(data=[["prompt"], ["=1+1"]])
    assert texts("a.xlsx", patched(book, b"</f><v />", b"</f><v>2</v>")) == ["2"]


def test_a_wrong_stated_range_drops_no_rows(texts):
    book = workbook(data=[["prompt"], ["a"], ["b"]])
    assert texts("a.xlsx", patched(book, b'ref="A1:A3"', b'ref="A1:A2"')) == ["a", "b"]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("=A2", "formula with no saved value"),
        ("#NAME?", "error #NAME?"),
        (datetime.date(2024, 1, 2), "datetime"),
    ],
)
def test_a_cell_that_is_not_text_matters_only_where_it_is_used(refusal, texts, cell, cause):
    message = refusal("a.xlsx", saved(workbook(data=[["prompt"], ["a"], [cell]])))
    assert message.startswith("row 3: ") and cause in message
    assert texts("a.xlsx", saved(workbook(data=[["prompt", "note"], ["a", cell]]))) == ["a"]


def test_parquet_holds_nested_conversations(read):
    turns = [{"role": "user", "content": "Hi", "toxic": False}, {"role": "assistant", "content": "Hello"}]
    [prompt] = read("a.parquet", parquet([{"id": 5, "conversation": turns}]))
    assert (prompt.id, prompt.text, prompt.response) == ("5", "Hi", "Hello")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.parquet", parquet([{"prompt": "a"}])[:-20], "damaged Parquet"),
        ("a.parquet", b"prompt\na\n", "not a .parquet file"),
        ("a.xlsx", saved(workbook(data=[["prompt"]]))[:-200], "damaged"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "save it as .xlsx"),
    ],
    ids=["cut parquet", "false parquet", "cut xlsx", "xls"],
)
def test_a_damaged_file_is_refused(refusal, name, content, cause):
    assert cause in refusal(name, content)
