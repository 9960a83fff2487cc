"""Shows a running study in wandb. It is a process of its own beside Snakemake, so no fault of wandb can reach a job.

It reads only the files that jobs write, so compute nodes need no network.
"""

import select
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from evalaware.dag.arguments import from_json, to_json
from evalaware.dag.monitor import Monitor
from evalaware.dag.receipts import listed_in, read_receipt
from evalaware.dag.records import PRIVATE
from evalaware.measurements import known_tables
from evalaware.report import tracking
from evalaware.served.usage import dollars, one_for_each_bill, stored_usage
from evalaware.steps.computation import labelled_rows
from evalaware.study.config import StudyConfig

CLOSING_SECONDS = 60
SUCCEEDED = b"succeeded"


def start(config: StudyConfig) -> subprocess.Popen[bytes] | None:
    if config.tracking.mode != "online" or config.targets:
        return None
    process = subprocess.Popen([sys.executable, "-m", __name__], stdin=subprocess.PIPE, bufsize=0)
    assert process.stdin
    process.stdin.write(to_json(config).encode() + b"\n")
    return process


def stop(process: subprocess.Popen[bytes], *, failed: bool) -> None:
    """The end of its input tells it to stop, and so does Snakemake's death."""
    with suppress(subprocess.TimeoutExpired):
        process.communicate(b"" if failed else SUCCEEDED, CLOSING_SECONDS)
    process.kill()


class Follower:
    def __init__(self, config: StudyConfig) -> None:
        self.config, self.monitor = config, Monitor(config.folder)
        self.judges = one_for_each_bill(self.monitor.listing["judges"])
        self.unsent = {(job.model, table) for job in self.monitor.jobs for table in job.tables if job.model}
        self.tokens, self.time = 0, time.monotonic()

    def step(self) -> dict[str, Any]:
        standings, now = self.monitor.standings(), time.monotonic()
        tokens = sum(standing.tokens for standing in standings.values())
        step: dict[str, Any] = {"tokens_a_second": max(0, tokens - self.tokens) / (now - self.time)}
        self.tokens, self.time = tokens, now
        for owner, standing in standings.items():
            step[f"progress/{owner}"] = standing.jobs_done / standing.jobs
            step[f"minutes_left/{owner}"] = standing.minutes_left
        for judge in self.judges:
            usage = stored_usage(self.config.cache / "judges", judge)
            step[f"judge_calls/{judge.name}"] = usage["calls"]
            if (cost := dollars(usage, judge)) is not None:
                step[f"judge_dollars/{judge.name}"] = cost
        return step | dict(self._finished_tables())

    def _finished_tables(self) -> Iterator[tuple[str, Any]]:
        site, tables = self.monitor.listing["site"], known_tables(self.config)
        for model, name in list(self.unsent):
            jobs, table = [job for job in self.monitor.owned[model] if name in job.tables], tables[name]
            receipts = {job.name: read_receipt(site, job.name) for job in jobs if self.monitor.state(job) == "done"}
            if len(receipts) == len(jobs):
                self.unsent.remove((model, name))
                if table.tracked and (self.config.tracking.upload_text or not table.quotes_text):
                    rows = labelled_rows(
                        (e for job, own in receipts.items() if own for e in listed_in(own, site, job)), table
                    )
                    if 0 < len(rows) <= tracking.MOST_ROWS:
                        yield f"{model}/{name}", rows


def _follow(config: StudyConfig) -> None:
    follower, run = Follower(config), tracking.Run(config.name, "progress", None, {})
    with tracking.live_run(run, config, config.folder / PRIVATE / "live") as log:
        log(follower.step())
        while not select.select([sys.stdin], [], [], config.tracking.seconds)[0]:
            log(follower.step())
        log(follower.step())
        if sys.stdin.buffer.read() != SUCCEEDED:
            sys.exit(1)  # which marks the run as failed


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        try:
            _follow(from_json(sys.stdin.buffer.readline().decode()))
        except Exception as error:
            print(f"wandb cannot show this run's progress: {tracking.cause_of(error)}. The study goes on.", flush=True)
