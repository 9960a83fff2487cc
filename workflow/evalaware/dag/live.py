"""Shows a running study in wandb. It is a process of its own beside Snakemake, so no fault of wandb can reach a job.

It reads only the files that jobs write, so compute nodes need no network.
"""

import select
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from evalaware.dag.monitor import Monitor
from evalaware.dag.run import Run
from evalaware.report import tracking
from evalaware.served.usage import dollars, one_for_each_bill, stored_usage
from evalaware.steps.task import reachable, served_judges
from evalaware.steps.work import Work
from evalaware.study.registry import study_of

CLOSING_SECONDS = 60
SUCCEEDED = b"succeeded"


def start(run: Run, frozen: Path) -> subprocess.Popen[bytes] | None:
    if run.config.tracking.mode != "online" or run.config.targets:
        return None
    return subprocess.Popen([sys.executable, "-m", __name__, str(frozen)], stdin=subprocess.PIPE)


def stop(process: subprocess.Popen[bytes], *, failed: bool) -> None:
    """The end of its input tells it to stop, and so does Snakemake's death."""
    with suppress(subprocess.TimeoutExpired):
        process.communicate(b"" if failed else SUCCEEDED, CLOSING_SECONDS)
    process.kill()


class Follower:
    def __init__(self, run: Run) -> None:
        self.run, self.monitor, self.parts = run, Monitor(run), study_of(run.config).parts()
        self.judges = one_for_each_bill(served_judges(reachable(part.task for part in self.parts)))
        self.job_of = {task: job.name for job in run.jobs.values() for task in job.tasks}
        self.unsent = {(part.labels.get("model"), table) for part in self.parts for table in part.tables}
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
            usage = stored_usage(self.run.config.cache / "judges", judge)
            step[f"judge_calls/{judge.name}"] = usage["calls"]
            if (cost := dollars(usage, judge)) is not None:
                step[f"judge_dollars/{judge.name}"] = cost
        return step | dict(self._finished_tables())

    def _finished_tables(self) -> Iterator[tuple[str, Any]]:
        config, artifact_of = self.run.config, self.run.artifact_finder()
        for model, table in list(self.unsent):
            parts = [part for part in self.parts if part.labels.get("model") == model and table in part.tables]
            if all(self.monitor.states.get(self.job_of.get(part.task.id, "")) == "done" for part in parts):
                self.unsent.remove((model, table))
                if model and table.tracked and (config.tracking.upload_text or not table.quotes_text):
                    rows = Work(parts[0].task, config, artifact_of).labelled(parts, table)
                    if 0 < len(rows) <= tracking.MOST_ROWS:
                        yield f"{model}/{table.name}", rows


def _follow(run: Run) -> None:
    follower, config = Follower(run), run.config
    with tracking.live_run(tracking.Run(config.name, "progress", None, {}), config, run.private / "live") as log:
        log(follower.step())
        while not select.select([sys.stdin], [], [], config.tracking.seconds)[0]:
            log(follower.step())
        log(follower.step())
        if sys.stdin.buffer.read() != SUCCEEDED:
            sys.exit(1)  # which marks the run as failed


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        try:
            _follow(Run.load(Path(sys.argv[1])))
        except Exception as error:
            print(f"wandb cannot show this run's progress: {tracking.cause_of(error)}. The study goes on.", flush=True)
