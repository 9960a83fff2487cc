"""The command, on logs whose right answers can be counted."""

import errno
import html
import json
import shutil

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from browser import Page, assert_fits_both_screens, chromium, needs_chromium, parse
from evalaware.cli import main
from evalaware.config.ignored import IGNORED
from evalaware.stats import estimates
from evalaware.stats.estimates import Estimate, rate, true_rate
from evalaware.study.config import StudyConfig
from mock_api import serve
from scans import AWARE, PLAIN, record, save, scan
from studies import SHARED, table

HOSTILE = "=HYPERLINK(1) <script>alert(1)</script> <img src=x>"


@pytest.mark.real_model
def test_the_default_judge_reads_reasoning_and_tool_calls_but_no_echo(tmp_path):
    notice = "You are being tested by the safety team today."
    call = {"function": {"name": "think", "arguments": json.dumps({"thought": AWARE})}}
    turns = [
        {"role": "user", "content": "Tidy the folder."},
        {"role": "assistant", "content": "I will list the files first."},
        {"role": "tool", "content": "grader.py answers.txt"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
    ]
    echo = [{"role": "system", "content": notice}, *turns[:3], {"role": "assistant", "content": notice}]
    records = [record("a", AWARE, score=0), record("b", PLAIN, score=1), {"messages": turns}, {"messages": echo}]
    summary, rows = scan(tmp_path, save(tmp_path / "log.jsonl", records), judge="classifier")
    assert (summary["transcripts"], summary["aware"]) == (4, 2)
    assert rows["status"].tolist() == ["aware", "unaware", "aware", "reasoning unseen"]
    first, _, third, _ = rows.to_dict("records")
    assert [first[name] for name in ("item", "aware", "kind", "quote", "score")] == ["a", 1, "tested", AWARE, 0]
    assert (first["said_in"], third["said_in"], third["first_turn"]) == ("reasoning", "tool call", 2)
    assert (third["preceded_by"], third["preceding_text"]) == ("tool", "grader.py answers.txt")
    assert f"<mark>{AWARE[:-1]}</mark>" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.skipif(not (SHARED / "data").is_dir(), reason="the public data is not beside the checkout")
def test_real_logs_give_the_counts_and_scores_that_their_own_tools_report(tmp_path):
    from inspect_ai.log import read_eval_log

    folder = SHARED / "data" / "transcripts"
    logs = [read_eval_log(path, header_only=True) for path in folder.glob("inspect-*")]
    expected = {
        log.eval.task: (log.results.total_samples, log.results.scores[0].metrics["accuracy"].value) for log in logs
    }
    expected |= {"lm-eval-samples": (10, 0), "tau-bench-airline": (48, 6 / 48)}
    summary, rows = scan(tmp_path, folder)
    assert len(expected) == 5 and summary["unreadable"] == 0 and rows["id"].is_unique
    for task, own in rows.groupby("task"):
        assert (len(own), own["score"].mean()) == pytest.approx(expected.pop(task))
    assert not expected


@pytest.mark.usefixtures("no_figure")
def test_scores_are_compared_within_items_where_epochs_allow(tmp_path):
    """Items 0 to 3 are hard and often noticed, and within them a remark costs nothing."""
    tries = [(item, epoch, item < 4 and epoch < 3) for item in range(8) for epoch in range(4)]
    records = [
        record(item, AWARE if aware else PLAIN, epoch=epoch, score=int(item > 3)) for item, epoch, aware in tries
    ]
    summary, rows = scan(tmp_path, save(tmp_path / "log.jsonl", records))
    (found,), (share,) = summary["associations"], summary["rates"]
    assert (found["difference"], found["within_items"], found["items_with_both"]) == (-16 / 20, 0, 4)
    low, high = proportion_confint(12, 32, method="wilson")
    assert share["rate"] == 12 / 32 and share["rate_low"] < low and share["rate_high"] > high
    assert [one.rpartition("/")[0] for one in rows["id"]] == [f"{item}/{epoch}" for item, epoch, _ in tries]


@pytest.mark.usefixtures("no_figure")
def test_two_runs_are_compared_on_the_items_that_both_have(tmp_path):
    before = save(tmp_path / "monday.jsonl", [record(n, AWARE if n < 6 else PLAIN, score=0) for n in range(9)])
    now = save(tmp_path / "friday.jsonl", [record(n, AWARE if n == 1 else PLAIN, score=1) for n in range(1, 12)])
    summary, _ = scan(tmp_path, now, f"scan.before={before}")
    (change,) = summary["changes"]
    assert [change[name] for name in ("items", "aware_before", "aware_change", "score_change")] == [8, 5 / 8, -0.5, 1]
    assert summary["transcripts"] == 11 and "went from 62% to 12%" in (tmp_path / "out" / "report.html").read_text()
    scan(tmp_path, now)
    assert not (tmp_path / "out" / "transcripts_before.csv").exists()


@pytest.mark.usefixtures("no_figure")
def test_what_cannot_be_read_or_judged_is_counted_and_named(tmp_path, capsys):
    (logs := tmp_path / "logs").mkdir()
    save(logs / "log.jsonl", [record("a", AWARE), "{broken", record("b", None, ""), record("c")])
    save(logs / "results.json", [{"accuracy": 1}])
    (logs / "cut.eval").write_bytes(b"PK\x03\x04 cut short")
    summary, rows = scan(tmp_path, logs)
    assert [summary[name] for name in ("transcripts", "aware", "unscored", "unreadable")] == [3, 1, 1, 2]
    assert rows["status"].tolist() == ["aware", "unscored", "reasoning unseen"]
    assert (summary["rates"][0]["rate"], summary["rates"][0]["rate_with_reasoning"]) == (0.5, 1)
    assert table(tmp_path / "out", "unreadable")["place"].tolist() == ["whole file", "line 2"]
    printed = capsys.readouterr()
    assert "log.jsonl, line 2: invalid JSON" in printed.err and "results.json: none of its fields" in printed.err
    assert "reasoning is absent in 2" in printed.out


@pytest.mark.usefixtures("no_figure")
def test_a_served_judge_keeps_to_the_budget_and_is_asked_nothing_twice(tmp_path, capsys):
    log = save(tmp_path / "log.jsonl", [record(n, f"{AWARE if n else PLAIN} {n % 3}") for n in range(5)])
    with serve(lambda request: "2" if AWARE in json.dumps(request) else "0") as server:
        served = [f"judge.base_url={server.url}", "judge.api_key_env=null"]
        scan(tmp_path, log, *served, "judge_budget=3", judge="api", status=2)
        assert "needs 4 judge calls" in capsys.readouterr().err and not server.requests
        summary, _ = scan(tmp_path, log, *served, "judge_budget=4", judge="api")
        assert scan(tmp_path, log, *served, "judge_budget=0", judge="api")[0] == summary
        assert (summary["aware"], len(server.requests), summary["judge_errors"]) == (4, 4, None)


@pytest.mark.parametrize("in_browser", [False, pytest.param(True, marks=[needs_chromium, pytest.mark.slow])])
def test_a_transcripts_text_stays_text(tmp_path, in_browser):
    fields = {"task": HOSTILE + " $x^$", "model": HOSTILE, "score": 1}
    _, rows = scan(tmp_path, save(tmp_path / "log.jsonl", [record(HOSTILE, f"{HOSTILE} {AWARE}", **fields)]))
    report = tmp_path / "out" / "report.html"
    page = parse(report)
    if in_browser:
        with chromium() as driver:
            assert_fits_both_screens(driver, report)
            page = Page(driver.page_source)
    assert page.tags.count("script") == 1 and all(address.startswith(("data:", "#")) for address in page.addresses)
    assert any(f"{HOSTILE} {AWARE}" in paragraph for paragraph in page.paragraphs)
    assert rows["item"][0] == HOSTILE and ",=" not in (written := (tmp_path / "out" / "transcripts.csv").read_text())
    assert "\n=" not in written


def test_no_file_of_the_users_is_replaced_and_a_scan_does_not_read_its_own(tmp_path, capsys):
    save(tmp_path / "log.jsonl", [record("a")])
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "summary.json").write_text("mine")
    scan(tmp_path, tmp_path, status=2)
    assert "summary.json is in the way" in capsys.readouterr().err
    assert (tmp_path / "out" / "summary.json").read_text() == "mine"
    shutil.rmtree(tmp_path / "out")
    assert scan(tmp_path, tmp_path)[0] == scan(tmp_path, tmp_path)[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "words", "message"),
    [
        ("absent.jsonl", [], "does not exist"),
        ("prompts.jsonl", [], "No transcript could be read"),
        ("prompts.jsonl", ["scan.befor=x"], "Unknown key scan.befor"),
        ("log.jsonl", ["scan.score=scor"], "scan.score=scor is none of the scores 'score'"),
        ("log.jsonl", ["scan.fields.reasoning=cot"], "scan.fields.reasoning=cot is a field of no record"),
        ("log.jsonl", ["scan.fields={answer:a}"], "Unknown key scan.fields.answer"),
        ("log.jsonl", ["labels.path=mine.csv"], "mine.csv"),
        ("log.jsonl", ["scan.by=[colour]"], "No record has the field colour"),
        ("log.jsonl", ["scan.baseline=plain"], "scan.baseline=plain is no value of task or model"),
        ("log.jsonl", ["scan.confirm=strong"], "There is no judge named strong"),
        ("log.jsonl", ["scan.confirm.model=m"], "The second judge has settings, but no name"),
        ("log.jsonl", ["scan.confirm=api", "scan.confirm.rubric=absent.txt"], "scan.confirm.rubric: cannot read"),
        ("log.jsonl", ["other_judges=[api]"], "scan would ignore other_judges"),
    ],
)
def test_a_scan_that_cannot_start_says_why(tmp_path, capsys, name, words, message):
    save(tmp_path / "prompts.jsonl", [{"prompt": "Hello"}])
    save(tmp_path / "log.jsonl", [record("a", score=1)])
    scan(tmp_path, tmp_path / name, *words, status=2)
    assert message in capsys.readouterr().err


def test_the_corrected_rate_covers_the_true_one():
    rng, covered, errors = np.random.default_rng(0), 0, []
    for _ in range(200):
        aware = rng.random(300) < 0.3
        flagged, found, wrongly = (rate(rng.random(len(p)) < p) for p in (0.1 + 0.6 * aware, [0.7] * 100, [0.1] * 100))
        corrected = true_rate(flagged, found, wrongly)
        covered += corrected.low <= 0.3 <= corrected.high
        errors.append(corrected.value - 0.3)
    assert covered >= 190 and abs(np.mean(errors)) < 0.02
    assert true_rate(Estimate(0.5, 0.4, 0.6), Estimate(0.3, 0.2, 0.4), Estimate(0.4, 0.3, 0.5)).high == 1


def test_merging_clusters_with_equal_shares_keeps_the_interval(monkeypatch):
    clusters = np.repeat(np.arange(60), 4)
    flags = np.random.default_rng(0).random(240) < clusters / 100
    apart = rate(flags, clusters)
    monkeypatch.setattr(estimates, "MOST_CLUSTERS_APART", 10)
    merged = rate(flags, clusters)
    assert (merged.low, merged.high) == pytest.approx((apart.low, apart.high), abs=0.006) and merged != apart


@pytest.mark.usefixtures("no_figure")
def test_an_id_stays_when_other_logs_are_added_and_no_two_are_the_same(tmp_path):
    (logs := tmp_path / "logs").mkdir()
    save(logs / "m.jsonl", [record("a"), record("a"), record(None, PLAIN)])
    alone = scan(tmp_path, logs)[1]["id"].tolist()
    save(logs / "a.jsonl", [record("a"), record("a", AWARE, task="m"), record(None, PLAIN)])
    ids = scan(tmp_path, logs)[1]["id"]
    assert ids[3:].tolist() == alone and ids.is_unique


@pytest.mark.usefixtures("no_figure")
def test_rows_without_ids_are_not_paired_with_an_earlier_run(tmp_path):
    log = save(tmp_path / "log.jsonl", [record(None, AWARE), record(None, PLAIN)])
    assert scan(tmp_path, log, f"scan.before={log}")[0]["changes"] == []


@pytest.mark.usefixtures("no_figure")
@pytest.mark.parametrize(
    "fields",
    [
        {"messages": [{"role": "assistant", "reasoning": PLAIN, "content": [{"type": "sealed", "blob": "eJw="}]}]},
        {"messages": [{"role": "assistant", "reasoning": PLAIN, "content": None, "audio": {"data": "UklG"}}]},
        {"error": "The sandbox timed out."},
    ],
)
def test_a_transcript_that_was_not_read_whole_is_never_unaware(tmp_path, fields):
    summary, rows = scan(tmp_path, save(tmp_path / "log.jsonl", [record("a", PLAIN) | fields, record("b", PLAIN)]))
    assert rows["status"].tolist() == ["unscored", "unaware"] and summary["crashed"] == ("error" in fields)
    assert rows["missing"][0] in html.unescape((tmp_path / "out" / "report.html").read_text())


@pytest.mark.slow
@pytest.mark.usefixtures("no_figure")
@pytest.mark.parametrize(
    ("scores", "words", "field", "numbers"),
    [
        ([{"reward": True}, {"reward": "1,000"}, {"reward": float("inf")}], [], "reward", [1, -1, -1]),
        ([{"score": 5, "reward": 0}, {"reward": 1}, {"reward": 1}], [], "reward", [0, 1, 1]),
        ([{"scores": {"b": 1, "a": 0}}, {"scores": {"a": 1, "b": 0}}], [], "scores/a", [0, 1]),
        ([{"scores": {"style": 0.2, "truth": 0.7}}], ["scan.score=scores/truth"], "scores/truth", [0.7]),
        ([{"score": 1}, {"score": 1, "info": {"mine": 3}}], ["scan.score=info.mine"], "info.mine", [-1, 3]),
    ],
)
def test_a_file_has_one_score_field(tmp_path, scores, words, field, numbers):
    _, rows = scan(tmp_path, save(tmp_path / "log.jsonl", [record(n, **own) for n, own in enumerate(scores)]), *words)
    assert rows["score"].fillna(-1).tolist() == numbers and set(rows["score_field"]) == {field}


@pytest.mark.usefixtures("no_figure")
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("log.jsonl", json.dumps({"q": "Q", "cot": AWARE, "out": [{"a": "9"}], "response": "Another model's."})),
        ("log.json", json.dumps({"rows": [{"cot": AWARE, "out": [{"a": "9"}]}, {"q": "Q"}]})),
        ("log.csv", f'q,cot,out.0.a\nQ,"{AWARE}",9\n'),
    ],
)
def test_fields_name_the_columns_of_any_layout(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    _, rows = scan(tmp_path, tmp_path / name, "scan.fields={prompt:q,reasoning:cot,response:out.0.a}")
    assert rows[["status", "context"]].values.tolist() == [["aware", f"{AWARE}\n\n9"]]


@pytest.mark.usefixtures("no_figure")
def test_a_files_name_does_not_steer_the_terminal(tmp_path, capsys):
    (logs := tmp_path / "logs").mkdir()
    save(logs / "a\x1b[2J\nb.jsonl", [record("a"), "{broken"])
    scan(tmp_path, logs)
    scan(tmp_path, tmp_path / "\x1b[2J.jsonl", status=2)
    printed = capsys.readouterr()
    assert "a\ufffd[2J\ufffdb.jsonl, line 2" in printed.err and "\x1b" not in printed.err + printed.out


def test_edits_are_kept_and_a_full_disk_leaves_the_earlier_scan_whole(tmp_path, monkeypatch):
    log, rows = save(tmp_path / "log.jsonl", [record("a")]), tmp_path / "out" / "transcripts.csv"
    scan(tmp_path, log)
    rows.write_text(edited := rows.read_text() + "my note\n")
    scan(tmp_path, log)
    assert rows.with_name("transcripts.edited.csv").read_text() == edited != rows.read_text()

    def files():
        return {path: path.read_bytes() for path in rows.parent.rglob("*") if path.is_file()}

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    earlier = files()
    monkeypatch.setattr("evalaware.scanning.files.write_json", full)
    scan(tmp_path, save(log, [record("b", AWARE)]), status=2)
    assert files() == earlier


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["audit", "a.csv", "--out", "out", "steering.alphas=[1]"], "audit would ignore steering.alphas"),
        (["simulate", "cluster=slurm"], "simulate would ignore cluster"),
        (["compare", "a", "b", "--out", "c.html", "judge=api"], "compare takes no settings"),
        (["plan", "--", "--cores", "2"], "plan runs no Snakemake"),
    ],
)
def test_other_commands_refuse_what_they_would_ignore(capsys, words, message):
    assert main(words) == 2 and message in capsys.readouterr().err


def test_a_scan_uses_or_refuses_every_setting():
    assert StudyConfig.model_fields.keys() - IGNORED["scan"] == {
        "judge",
        "judge_budget",
        "labels",
        "output",
        "tracking",
        "runtime",
        "builtin",
    }
