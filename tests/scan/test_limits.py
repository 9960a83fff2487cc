"""A record past a limit is named and the rest go on, and memory follows the largest transcript."""

import gzip
import json
import subprocess
import sys
import tracemalloc

import pytest
from inspect_ai.log import read_eval_log, write_eval_log

from evalaware.data.transcripts import json_values, limits
from evalaware.data.transcripts.files import read_transcripts
from evalaware.judges.keyword import KeywordJudge
from evalaware.scanning import judging
from scans import LOGS, record, save, scan

CAPPED = """
import resource, sys
from pathlib import Path
from evalaware.data.transcripts.files import read_transcripts
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
print(*read_transcripts(Path(sys.argv[1])))
"""


def causes(path):
    return [getattr(one, "cause", "") for one in read_transcripts(path)]


@pytest.mark.parametrize(
    ("limit", "odd", "cause"),
    [
        ("MAX_RECORD", record("a", "x" * 5000), "MiB for one record"),
        ("MAX_VALUES", record("a", numbers=[1] * 400), "commas and brackets"),
        ("MAX_MESSAGES", {"messages": record("a")["messages"] * 200}, "messages for one record"),
        ("MAX_WRITTEN", record("a", "x" * 400), "characters for one transcript"),
    ],
)
def test_a_record_past_a_limit_loses_only_itself(tmp_path, monkeypatch, limit, odd, cause):
    monkeypatch.setattr(limits, limit, 300)
    first, second, third = causes(save(tmp_path / "log.jsonl", [record("b"), odd, record("c")]))
    assert first == third == "" and cause in second


@pytest.mark.parametrize("text", ['[{"response": "' + "x" * 5000, '{"a": [' + "1," * 5000, " " * 5000 + "{}"])
def test_json_that_is_not_in_lines_has_the_same_limit(tmp_path, monkeypatch, text):
    monkeypatch.setattr(limits, "MAX_RECORD", 300)
    (path := tmp_path / "log.json").write_text(text)
    assert ["MiB for one record" in cause for cause in causes(path)] == [True]


@pytest.mark.parametrize("line", ["", "{"])
def test_reading_stops_after_many_lines_that_hold_nothing(tmp_path, monkeypatch, line):
    monkeypatch.setattr(limits, "MAX_FAULTS_IN_A_ROW", 5)
    found = causes(save(tmp_path / "log.jsonl", [record("a"), *[line] * 50]))
    assert found[0] == "" and "in a row" in found[-1] and len(found) < 10


def test_an_archives_sample_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    log = read_eval_log(LOGS / "inspect-trimmed.eval")
    log.samples[1].metadata = {"padding": "x" * 200_000}
    write_eval_log(log, tmp_path / "log.eval")
    monkeypatch.setattr(limits, "MAX_RECORD", 100_000)
    assert ["MiB for one record" in cause for cause in causes(tmp_path / "log.eval")] == [False, True, False]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize(("mebibytes", "cause"), [(300, "MiB for one record"), (4096, "200 times its size")])
def test_a_gzip_that_expands_hugely_is_refused_under_a_cap_on_memory(tmp_path, mebibytes, cause):
    (path := tmp_path / "log.jsonl.gz").write_bytes(gzip.compress(b"x" * 2**20) * mebibytes)
    result = subprocess.run([sys.executable, "-c", CAPPED, path], capture_output=True, text=True, check=False)
    assert cause in result.stdout, result.stderr


def test_an_inspect_log_in_json_is_not_held_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(json_values, "CHARACTERS_AT_ONCE", 2**16)
    write_eval_log(read_eval_log(LOGS / "inspect-trimmed.eval"), path := tmp_path / "log.json")
    log = json.loads(path.read_text())
    samples = [log["samples"][0] | {"id": n, "metadata": {"padding": "x" * 500_000}} for n in range(60)]
    path.write_text(json.dumps(log | {"samples": samples}, sort_keys=True))
    tracemalloc.start()
    found, (_, peak) = causes(path), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found == [""] * 60 and peak < path.stat().st_size / 3


@pytest.mark.usefixtures("no_figure")
def test_short_transcripts_share_a_call_to_the_judge_and_long_ones_do_not(tmp_path, monkeypatch):
    sizes, score = [], KeywordJudge.score
    monkeypatch.setattr(KeywordJudge, "score", lambda *given: sizes.append(len(given[1])) or score(*given))
    monkeypatch.setattr(judging, "CHARACTERS_AT_ONCE", 1000)
    scan(tmp_path, save(tmp_path / "log.jsonl", [record(n, str(n) * (1000 if n > 6 else 1)) for n in range(10)]))
    assert sizes[:3] == [8, 1, 1]
