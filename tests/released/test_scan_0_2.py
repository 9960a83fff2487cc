"""A scan as 9018326 wrote it with `evalaware scan log.jsonl --out scan judge=keyword`."""

import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from evalaware.cli import main
from evalaware.scanning import stored
from evalaware.store.spreadsheet import read_csv
from scans import scan


@pytest.fixture
def theirs(tmp_path):
    with tarfile.open(Path(__file__).with_name("9018326-scan.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "scan"


def test_it_opens_whole_and_has_a_snapshot(theirs, tmp_path):
    released, opened = read_csv(theirs / "transcripts.csv"), stored.rows_of(theirs)
    assert set(released) <= set(opened)
    pd.testing.assert_frame_equal(opened[["aware", "score", "status"]], released[["aware", "score", "status"]])
    assert main(["snapshot", str(theirs), "--out", str(tmp_path / "public")]) == 0
    assert json.loads((tmp_path / "public" / "summary.json").read_bytes())["aware"] == 3


def test_it_compares_with_todays_and_can_be_scanned_into(theirs, tmp_path, capsys):
    _, rows = scan(tmp_path, tmp_path / "log.jsonl")
    assert set(read_csv(theirs / "transcripts.csv")) <= set(rows)
    assert main(["compare", str(theirs), str(tmp_path / "out"), "--out", str(tmp_path / "changes.html")]) == 0
    said = capsys.readouterr().out
    assert "on 8 shared items, the flagged share went from 38% to 38%" in said and "different judges" not in said
    assert main(["scan", str(tmp_path / "log.jsonl"), "--out", str(theirs), "judge=keyword", f"output={tmp_path}"]) == 0
    assert stored.summary_of(theirs)["rate"]["estimate"] == 3 / 8


def test_a_sample_asks_for_a_new_scan_since_it_does_not_say_where_its_logs_are(theirs, tmp_path, capsys):
    assert main(["sample", str(theirs), "--out", str(tmp_path / "sample.csv")]) == 2
    assert "Scan it again" in capsys.readouterr().err
