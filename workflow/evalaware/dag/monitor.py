"""How far each model of a running study has come, from its jobs' records."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from evalaware.dag.arguments import from_json
from evalaware.dag.records import Record, Records

SHARED = "(shared)"  # the owner of the jobs that belong to no one model
STARTING_MINUTES = 0.02  # so that a job with next to no work counts too
LEAST_TIMED_SECONDS = 10


class Standing(NamedTuple):
    jobs_done: int  # in this run or an earlier one
    jobs: int
    share: float  # of the work that this run began with
    minutes_left: float
    running: list[str]  # rules
    tokens: int  # that this run has generated


class ListedJob(NamedTuple):
    name: str
    rule: str
    about: str
    model: str | None
    minutes: float
    is_to_run: bool
    tables: list[str]  # that it writes for the report


class Monitor:
    def __init__(self, folder: Path) -> None:
        self.records = Records(folder)
        self.listing = from_json(self.records.start_marker.read_text(encoding="utf-8"))
        self.jobs = [ListedJob(*job) for job in self.listing["jobs"]]
        self.latest: dict[str, Record] = {}
        self.owned: dict[str, list[ListedJob]] = defaultdict(list)
        for job in sorted(self.jobs, key=lambda job: not job.model):
            self.owned[job.model or SHARED].append(job)

    def state(self, job: ListedJob) -> str:
        return self.latest[job.name].state if job.name in self.latest else "" if job.is_to_run else "done"

    def standings(self) -> dict[str, Standing]:
        for job in self.jobs:
            if self.state(job) != "done" and (record := self.records.since_the_start(job.name)):
                self.latest[job.name] = record
        return {owner: self._standing(jobs) for owner, jobs in self.owned.items()}

    def _standing(self, jobs: list[ListedJob]) -> Standing:
        """The time left is the planned work that remains, at the pace so far, spread over the running jobs."""
        left = [job for job in jobs if self.state(job) != "done"]
        running = [job.rule for job in left if self.state(job) == "started"]
        planned = sum(job.minutes + STARTING_MINUTES for job in jobs if job.is_to_run)
        work = max(0.0, sum(job.minutes for job in left) - sum(beat.minutes for beat in self._beats(left)))
        starting = STARTING_MINUTES * len(left)
        pace = _pace(self._beats(jobs)) or _pace(self.latest.values()) or 1
        return Standing(
            jobs_done=len(jobs) - len(left),
            jobs=len(jobs),
            share=1 - (work + starting) / planned if planned else 1,
            minutes_left=work * pace / max(1, len(running)) + starting,
            running=running,
            tokens=sum(beat.tokens for beat in self._beats(jobs)),
        )

    def _beats(self, jobs: list[ListedJob]) -> list[Record]:
        return [self.latest[job.name] for job in jobs if job.name in self.latest]


def _pace(beats: Iterable[Record]) -> float | None:
    """Return the minutes that a planned minute has taken, once enough has been timed."""
    timed = [beat for beat in beats if beat.minutes]
    seconds = sum(beat.seconds for beat in timed)
    return seconds / 60 / sum(beat.minutes for beat in timed) if seconds >= LEAST_TIMED_SECONDS else None


def rough_time(minutes: float) -> str:
    return "< 1 min" if minutes < 1 else f"{minutes:.0f} min" if minutes < 120 else f"{minutes / 60:,.0f} h"
