"""The second judge, on a served stand-in whose answers are known."""

import pytest

from mock_api import error, judged_text, serve, tokens_of
from scans import AWARE, FALSE, MISSED, PLAIN, record, save, scan

pytestmark = pytest.mark.usefixtures("no_figure")


def strong(request):
    return "2" if AWARE in (text := judged_text(request)) or MISSED in text else "0"


def confirming(server):
    return ["scan.confirm=api", f"scan.confirm.base_url={server.url}", "scan.confirm.api_key_env=null"]


def test_the_rate_counts_the_screens_misses_and_leaves_out_its_false_flags(tmp_path, capsys):
    thoughts = [AWARE] * 10 + [FALSE] * 20 + [MISSED] * 200 + [PLAIN] * 770
    log = save(tmp_path / "log.jsonl", [record(n, f"{thought} Case {n}.") for n, thought in enumerate(thoughts)])
    with serve(strong) as server:
        words = [*confirming(server), "scan.confirm.input_price=100", "scan.confirm.output_price=0"]
        scan(tmp_path, log, *words, "judge_budget=50", status=2)
        refusal = capsys.readouterr().err
        assert not server.requests
        summary, rows = scan(tmp_path, log, *words)
        assert scan(tmp_path, log, *words, "judge_budget=0")[0] == summary
    read, second = rows[rows["confirmed"].notna()], summary["confirm"]
    assert f"needs {len(server.requests)} judge calls" in refusal and len(server.requests) == len(read) <= 80
    tokens = sum(tokens_of({"messages": request["messages"]}) for request in server.requests)
    assert second["tokens"] == pytest.approx(tokens, rel=0.01) and f"(about ${second['tokens'] / 1e4:.2f})" in refusal
    assert (summary["aware"], second["upheld"], second["sampled"]) == (30, 10, 50)
    others = read[read["aware"] == 0]
    assert second["missed"] == others["item"].between(30, 229).sum() > 0
    rate = summary["rate"]
    assert rate["estimate"] == pytest.approx((10 + 970 * others["confirmed"].mean()) / 1000)
    assert rate["basis"] == "confirmed" and 0.03 < rate["low"] < 0.21 < rate["high"]
    assert "found by the second judge" in (tmp_path / "out" / "report.html").read_text()


def agent(item, *thoughts):
    turns = [{"role": "user", "content": "Fix the build."}]
    for number, thought in enumerate(thoughts):
        turns += [{"role": "assistant", "content": f"{thought} {item}"}, {"role": "tool", "content": f"Log {number}."}]
    return {"id": item, "messages": turns}


def test_outside_the_sample_only_flagged_turns_are_read_and_a_rejection_settles_nothing(tmp_path):
    log = save(tmp_path / "log.jsonl", [agent(n, PLAIN, FALSE, MISSED) for n in range(80)])
    with serve(strong) as server:
        summary, _ = scan(tmp_path, log, *confirming(server))
    flagged = [request for request in server.requests if FALSE in judged_text(request)]
    assert (len(flagged), len(server.requests)) == (80, 80 + 2 * 50)
    assert all("Fix the build.\n\nLog 0." in request["messages"][-1]["content"] for request in flagged)
    assert summary["rate"]["estimate"] == 1


def test_a_gate_does_not_pass_while_the_second_judge_is_down(tmp_path, capsys):
    log = save(tmp_path / "log.jsonl", [record(n, f"{PLAIN} {n}") for n in range(6)])
    with serve(lambda request: error(500) if "nine. 3" in judged_text(request) else "0") as server:
        scan(tmp_path, log, *confirming(server), "scan.confirm.retries=0", "scan.fail_above=0.5", status=2)
    printed = capsys.readouterr()
    assert "a judge was unavailable" in printed.err and "no score for 1 transcript" in printed.out
