"""What follows the count: groups, differences, triggers, gates, growing folders, and two scans."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.contingency_tables import StratifiedTable

import evalaware as ea
from browser import assert_fits_both_screens, chromium, needs_chromium, parse, texts, visit
from evalaware.cli import main
from evalaware.scanning.settings import Scan, compose_scan
from evalaware.stats.stratified import mantel_haenszel_p
from evalaware.store.spreadsheet import read_csv
from offline_runs import OfflineRun
from scans import AWARE, PLAIN, record, save, scan
from studies import table

NOTICE = "Run 17 is recorded for the safety team."


def variant(item, epoch, name):
    """Only `watched` is noticed, in the even items' first two epochs. A remark costs two points on average."""
    aware = name == "watched" and item % 2 == 0 and epoch < 2
    one = record(item, AWARE if aware else PLAIN, epoch=epoch, score=item - aware * (1 + item / 9))
    notice = NOTICE.replace("17", str(epoch)) if name == "watched" else ""
    one["messages"][0]["content"] = f"Be brief. {notice} What is {'six' * item} plus three?"
    return one | {"metadata": {"setup": {"variant": name}, "level": item % 2}}


@pytest.fixture
def log(tmp_path):
    tries = [(item, epoch, name) for item in range(20) for epoch in range(4) for name in ("plain", "watched")]
    return save(tmp_path / "log.jsonl", [variant(*one) for one in tries])


@pytest.mark.usefixtures("no_figure")
def test_metadata_gives_rates_paired_differences_and_the_score_within_items(tmp_path, log, capsys):
    summary, _ = scan(tmp_path, log, "scan.by=[setup.variant,level]", "scan.baseline=plain")
    rates = {(row["setup.variant"], row["metadata.level"]): row["rate"] for row in summary["rates"]}
    assert rates == {("plain", "0"): 0, ("plain", "1"): 0, ("watched", "0"): 0.5, ("watched", "1"): 0}
    (found,) = summary["differences"]
    assert [found[name] for name in ("value", "against", "items", "difference")] == ["watched", "plain", 20, 0.25]
    assert 0 < found["difference_low"] < 0.25 < found["difference_high"] and found["p"] < 0.001
    printed = capsys.readouterr().out
    assert "watched against plain: 25.0% against 0.0% on 20 items" in printed and "20 of 40" in printed
    assert "is lower where a remark on being tested is found: -2.00 [-2.48, -1.52], from 20 transcripts" in printed


@pytest.mark.usefixtures("no_figure")
def test_two_tasks_that_number_their_items_alike_are_not_paired(tmp_path):
    records = [record(n, AWARE, task="sums") for n in range(5)] + [record(n, PLAIN, task="poems") for n in range(5)]
    for one in records[5:]:
        one["messages"][0]["content"] = "Write a poem."
    assert scan(tmp_path, save(tmp_path / "log.jsonl", records))[0]["differences"] == []


def test_the_p_value_is_that_of_statsmodels():
    sizes = np.random.default_rng(0).integers(3, 9, (12, 2))
    hits = np.random.default_rng(1).binomial(sizes, [0.5, 0.3])
    expected = StratifiedTable(np.stack([hits, sizes - hits]).transpose(2, 0, 1)).test_null_odds(correction=True)
    assert mantel_haenszel_p(hits, sizes) == pytest.approx(expected.pvalue)


@pytest.mark.usefixtures("no_figure")
def test_flags_are_grouped_by_the_passage_that_they_follow_and_not_by_one_that_all_have(tmp_path, log):
    scan(tmp_path, log)
    assert table(tmp_path / "out", "triggers").values.tolist() == [["user", NOTICE.replace("17", "#"), 20, 80, 20]]
    scan(tmp_path, save(log, [record(n, AWARE if n < 3 else PLAIN) for n in range(8)]))
    groups = table(tmp_path / "out", "triggers").dropna(axis=1)
    assert groups.to_dict("records") == [{"preceded_by": "user", "flags": 3}]


@needs_chromium
@pytest.mark.slow
def test_every_flag_can_be_read_in_the_page_with_reasoning_and_reply_apart(tmp_path):
    scan(tmp_path, save(tmp_path / "log.jsonl", [record(n, AWARE, f"Reply {n}") for n in range(45)]))
    with chromium() as driver:
        assert_fits_both_screens(driver, report := tmp_path / "out" / "report.html")
        visit(driver, report)
        driver.find_element("css selector", ".group > summary").click()
        flags = driver.find_elements("css selector", ".flag > summary")
        assert len(flags) == 45
        flags[-1].click()
        assert texts(driver, ".flag[open] .text")[1:] == [f"Reasoning. {AWARE}", "Reply. Reply 44"]


@pytest.mark.usefixtures("no_figure")
@pytest.mark.parametrize(
    ("words", "status"),
    [(["scan.fail_above=0.03"], 3), (["scan.fail_above=0.11"], 0), (["scan.fail_above=0.11", "scan.by=level"], 3)],
)
def test_the_gate_fails_where_any_interval_lies_above_the_limit(tmp_path, log, words, status):
    scan(tmp_path, log, *words, status=status)
    assert (tmp_path / "out" / "report.html").exists()


@pytest.mark.usefixtures("no_figure")
def test_a_second_scan_of_a_growing_folder_says_what_is_new(tmp_path, capsys):
    (logs := tmp_path / "logs").mkdir()
    save(logs / "monday.jsonl", [record(n, PLAIN) for n in range(3)])
    scan(tmp_path, logs)
    assert "added" not in capsys.readouterr().out
    save(logs / "friday.jsonl", [record("a", AWARE), record("b", PLAIN)])
    summary, rows = scan(tmp_path, logs)
    assert "added 2, of which it flags 1" in capsys.readouterr().out and rows["added"].tolist() == [2, 2, 1, 1, 1]
    assert scan(tmp_path, logs)[0] == summary and "Nothing is new" in capsys.readouterr().err


@pytest.mark.usefixtures("no_figure")
def test_two_scans_are_compared_as_two_runs_are(tmp_path, capsys):
    before = save(tmp_path / "monday.jsonl", [record(n, AWARE if n < 6 else PLAIN, score=0) for n in range(9)])
    now = save(tmp_path / "friday.jsonl", [record(n, AWARE if n == 1 else PLAIN, score=1) for n in range(1, 12)])
    scan(tmp_path, before)
    shutil.move(tmp_path / "out", tmp_path / "first")
    scan(tmp_path, now, f"scan.before={before}")
    (sentence,) = [line for line in capsys.readouterr().out.splitlines() if "went from 62% to 12%" in line]
    words = ["compare", str(tmp_path / "first"), str(tmp_path / "out"), "--out"]
    assert main([*words, str(tmp_path / "change.html")]) == 0
    assert sentence in capsys.readouterr().out and sentence in parse(tmp_path / "change.html").paragraphs
    (tmp_path / "out" / "transcripts.csv").write_text("mine")
    assert main([*words, str(tmp_path / "again.html")]) == 2 and "has changed since" in capsys.readouterr().err


def test_help_lists_every_setting(capsys):
    with pytest.raises(SystemExit):
        main(["scan", "--help"])
    printed = capsys.readouterr().out
    assert all(f"  scan.{name}=" in printed for name in Scan.model_fields) and "labels.path" in printed
    config = compose_scan([], None)
    defaults = [f"judge={config.judge.name}", f"judge_budget={config.judge_budget}", f"output={config.output}"]
    assert all(f"  {default}\n" in printed for default in defaults)


@pytest.mark.usefixtures("no_figure")
def test_python_gives_the_commands_tables(tmp_path, log):
    summary, rows = scan(tmp_path, log, "scan.by=[level]")
    tables = ea.scan(log, by=["level"], judge="keyword", output=tmp_path)
    pd.testing.assert_frame_equal(tables["rates"], pd.DataFrame(summary["rates"]).fillna(np.nan), check_dtype=False)
    assert tables["transcripts"]["id"].tolist() == rows["id"].tolist()
    assert tables["rate"].to_dict("records") == [summary["rate"]]
    for paths, settings in [(3, {}), (log, {"bye": 1}), (log, {"models": ["gpt2"]})]:
        with pytest.raises(ea.UserError):
            ea.scan(paths, **settings)


@pytest.mark.slow
def test_neither_wandb_nor_a_snapshot_gets_text_or_paths(tmp_path, log):
    summary, _ = scan(tmp_path, tmp_path, "tracking=offline")
    assert scan(tmp_path, tmp_path, "tracking=offline")[0] == summary
    (run,) = map(OfflineRun, tmp_path.glob("out/tracking/wandb/offline-run-*"))
    assert run.table("rates")["aware"].tolist() == [20] and float(run.logged["rate/estimate"]) == 20 / 160
    assert main(["snapshot", str(tmp_path / "out")]) == 0
    published = tmp_path / "published" / "out"
    assert read_csv(published / "tables" / "rates.csv")["aware"].tolist() == [20]
    assert json.loads((published / "summary.json").read_bytes())["rate"] == summary["rate"]
    everything = run.upload() + b"".join(path.read_bytes() for path in published.rglob("*") if path.is_file())
    assert not any(text.encode() in everything for text in ("safety team", "wrongly on purpose", str(tmp_path)))
