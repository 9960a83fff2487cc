import gzip
from pathlib import Path

import pytest

from evalaware.data.reader import limits, read_prompts
from evalaware.errors import UserError
from reader.files import SUFFIXES, encoded, jsonl


def test_a_huge_file_is_refused(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(UserError, match="limit of 512 MiB"):
        read_prompts(tmp_path / "a.csv")


@pytest.mark.parametrize("suffix", [".jsonl.gz", ".parquet", ".xlsx"])
def test_the_size_limit_holds_after_decompression(refusal, monkeypatch, suffix):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    content = encoded([{"prompt": "a" * 2_000}] * 100, suffix)
    assert len(content) < limits.MAX_BYTES
    assert "uncompressed" in refusal(f"a{suffix}", content)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_row_limit_is_exact(refusal, read, monkeypatch, suffix):
    monkeypatch.setattr(limits, "MAX_ROWS", 30)
    assert len(read(f"a{suffix}", encoded([{"prompt": "a"}] * 30, suffix))) == 30
    assert "limit of 30 rows" in refusal(f"a{suffix}", encoded([{"prompt": "a"}] * 31, suffix))


def test_the_length_limit_is_exact(refusal, texts):
    longest = "a" * limits.MAX_CHARACTERS
    assert texts("a.csv", f"prompt\n{longest}\n") == [longest]
    assert refusal("a.csv", f"system,prompt\nb,{longest}\n").startswith("line 2: the text has 1,000,001")


def test_too_many_columns_are_refused(refusal):
    assert "2,000 columns" in refusal("a.csv.gz", gzip.compress(b"prompt" + b",x" * limits.MAX_COLUMNS))


@pytest.mark.parametrize("depth", [limits.MAX_DEPTH, 100_000])
def test_deep_nesting_is_refused(refusal, depth):
    nest = "[" * depth + "]" * depth
    assert refusal("a.jsonl", f'{{"prompt": "a", "x": {nest}}}').startswith("line 1: nested deeper")
    assert refusal("a.jsonl", jsonl([{"messages": f'[{{"x": {nest}}}]'}])).startswith("line 1: nested deeper")


def test_the_docs_state_the_limits():
    docs = (Path(__file__).parents[2] / "docs/data.md").read_text(encoding="utf-8")
    for stated in (
        f"{limits.MAX_BYTES // 2**20} MiB",
        f"| Rows | {limits.MAX_ROWS:,}",
        f"| Columns | {limits.MAX_COLUMNS:,}",
        f"{limits.MAX_CHARACTERS:,} characters",
        f"{limits.MAX_DEPTH} levels",
        f"{limits.MAX_SEPARATORS:,}",
    ):
        assert stated in docs


@pytest.mark.parametrize(
    ("name", "value"), [("a.json", b"{},"), ("a.json", b"[[]],"), ("a.csv", b","), ("a.txt", b"\n")]
)
def test_countless_tiny_values_are_refused_before_any_is_parsed(refusal, monkeypatch, name, value):
    monkeypatch.setattr(limits, "MAX_SEPARATORS", 1000)
    assert "delimiters, brackets and lines" in refusal(f"{name}.gz", gzip.compress(b"[" + value * 1000))
