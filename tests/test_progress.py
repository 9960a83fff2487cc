"""One real run, watched in a terminal and in a stand-in for wandb."""

import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest

from evalaware.dag import live
from evalaware.dag.monitor import STARTING_MINUTES, ListedJob, Monitor
from evalaware.dag.records import Recorder, Records
from evalaware.progress import Progress
from evalaware.store.files import write_json
from mock_api import serve
from mock_wandb import listening
from studies import configure, table


def in_a_terminal(command):
    ours, theirs = pty.openpty()
    screen = {"TERM": "xterm", "COLUMNS": "120", "NO_COLOR": "1"}
    process = subprocess.Popen(command, stdout=theirs, stderr=theirs, env=os.environ | screen)
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # the terminal has closed
        while piece := os.read(ours, 1 << 16):
            shown += piece
    os.close(ours)
    assert process.wait() == 0, shown.decode()
    return re.split(r"[\r\n]+", re.sub(r"\x1b\[[\d;?]*\w", "", shown.decode()))


def steps_of(server, run_id):
    bodies = [json.loads(body) for path, body in server.requests if path.endswith(f"{run_id}/file_stream")]
    files = [body.get("files", {}).get("wandb-history.jsonl") for body in bodies]
    return [json.loads(row) for file in filter(None, files) for row in file["content"]]


@pytest.fixture(scope="module")
def watched(tiny, tmp_path_factory):
    root = tmp_path_factory.mktemp("watched")
    with listening(root) as server, serve(lambda _: "0") as judge, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        words = ["study=smoke", f"models=[{tiny}]", "tracking=online", "tracking.seconds=1", "judge=api"]
        words += [f"judge.base_url={judge.url}", "judge.model=m", "judge.api_key_env=null", "judge.input_price=10"]
        words += ["judge.output_price=100"]
        lines = in_a_terminal([sys.executable, "-m", "evalaware", "run", *words, f"output={root / 'results'}"])
        (run_id,) = [run["name"] for run in server.started if run["displayName"] == "smoke/progress"]
        config, steps = configure(*words, output=root / "results"), steps_of(server, run_id)
        yield SimpleNamespace(lines=lines, server=server, judge=judge, config=config, run_id=run_id, steps=steps)


@pytest.mark.slow
def test_a_terminal_shows_a_bar_with_the_time_left_in_place_of_the_jobs_lines(watched):
    bars = [found for line in watched.lines if (found := re.match(r"tiny\W+(\d+)% *(.*?) *$", line))]
    shares = [int(bar[1]) for bar in bars]
    assert shares == sorted(shares) and len(set(shares)) > 3 and shares[-1] == 100
    assert any(re.fullmatch(r"(< 1|\d+) min left · \w.*", bar[2]) for bar in bars)
    assert not any("tiny: steer" in line for line in watched.lines)
    assert any("This job's calls to m" in line for line in watched.lines)


@pytest.mark.slow
def test_wandb_sees_progress_throughput_and_the_judges_bill(watched):
    shares, last = [step["progress/tiny"] for step in watched.steps], watched.steps[-1]
    assert shares == sorted(shares) and shares[0] < 0.5 and len(set(shares)) > 3 and shares[-1] == 1
    assert any(step["tokens_a_second"] > 0 for step in watched.steps)
    name = watched.config.judge.name
    assert last[f"judge_calls/{name}"] == len(watched.judge.requests) > 0
    assert last[f"judge_dollars/{name}"] == pytest.approx(last[f"judge_calls/{name}"] * (100 * 10 + 10 * 100) / 1e6)


@pytest.mark.slow
def test_wandb_gets_each_table_once_before_the_study_ends_and_no_text(watched):
    (step,) = [step for step in watched.steps if "tiny/probes" in step]
    assert step["progress/(shared)"] < 1 and step["tiny/probes"]["nrows"] == len(table(watched.config.folder, "probes"))
    upload = b"".join(body for _, body in watched.server.requests)
    assert not any(text[:25].encode() in upload for text in table(watched.config.folder, "samples")["question"])


def follow_again(config):
    live.stop(process := live.start(config), failed=False)
    return process.returncode


@pytest.mark.slow
def test_a_resumed_study_continues_its_run(watched):
    watched.server.requests.clear()
    assert follow_again(watched.config) == 0
    first = steps_of(watched.server, watched.run_id)[0]
    assert (first["_step"], first["progress/tiny"]) == (1, 1)  # the stand-in says that every run has had one step


@pytest.mark.slow
def test_a_fault_of_wandb_is_only_a_warning(watched, capfd, monkeypatch):
    monkeypatch.setattr(watched.server, "refuses", lambda *_: True)
    assert follow_again(watched.config) == 0
    assert re.search(r"wandb cannot show this run's progress: .*The study goes on", capfd.readouterr().out)


def test_the_time_left_follows_the_pace_so_far(tmp_path):
    job = ListedJob("generate/tiny", "generate", "tiny: generate", "tiny", minutes=8, is_to_run=True, tables=[])
    write_json(Records(tmp_path).start_marker, {"jobs": [job]})
    recorder = Recorder(tmp_path, job.name, {"rule": job.rule, "model": job.model})
    recorder.begin(8)
    recorder.started -= 600
    Progress("generating", 4).advance()
    recorder.write("started")
    # A quarter took ten minutes, though two were planned.
    assert Monitor(tmp_path).standings()["tiny"].minutes_left == pytest.approx(30 + STARTING_MINUTES, rel=0.05)
