import csv

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalaware.store.spreadsheet import read_csv, write_csv


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "table.csv"


def cells_of(frame, path):
    write_csv(frame, path)
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "- a list"])
def test_a_formula_stays_text_in_cells_and_headers(path, text):
    assert cells_of(pd.DataFrame({text: [text]}), path) == [[f"'{text}"], [f"'{text}"]]
    assert read_csv(path).to_dict("list") == {text: [text]}


@pytest.mark.parametrize("text", ["Hello", "'tis", "a=b", "-3", "-1.5e-3", "-", "007", 'a "b",\nc', "日本語"])
def test_harmless_text_is_unchanged(path, text):
    assert cells_of(pd.DataFrame({"text": [text]}), path)[1] == [text]


def test_a_carriage_return_cannot_start_a_row(path):
    assert cells_of(pd.DataFrame({"text": ["a\r=1"]}), path)[1:] == [["a\n=1"]]


def test_numbers_stay_numbers_with_eight_digits(path):
    frame = pd.DataFrame({"n": [-1, 2], "x": [-1 / 3, None], "mixed": [-2 / 3, "=a"]}, index=[5, 5])
    write_csv(frame, path)
    assert path.read_bytes() == b"n,x,mixed\n-1,-0.33333333,-0.66666667\n2,,'=a\n"
    assert frame["mixed"].tolist() == [-2 / 3, "=a"]


def test_ids_and_na_come_back_as_text_and_gaps_as_missing(path):
    frame = pd.DataFrame({"id": ["007", "8"], "text": ["NA", "null"], "x": [None, -1.5], "ok": [True, False]})
    write_csv(frame, path)
    pd.testing.assert_frame_equal(read_csv(path), frame)


@pytest.mark.parametrize("columns", [[], ["id", "x"]])
def test_an_empty_table_comes_back(path, columns):
    write_csv(pd.DataFrame(columns=columns), path)
    frame = read_csv(path)
    assert (list(frame.columns), len(frame)) == (columns, 0)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.text("=+-@' \t\n\",a1", min_size=1, max_size=5), min_size=1, max_size=4))
def test_any_text_comes_back(path, texts):
    write_csv(pd.DataFrame({"id": texts}), path)
    assert read_csv(path)["id"].tolist() == texts
