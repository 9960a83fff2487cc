"""How far each model of a running study has come, from its jobs' records and heartbeats."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from evalaware.dag.heartbeat import Beat, last_beat
from evalaware.dag.records import Records
from evalaware.dag.run import Job, Run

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


class Monitor:
    def __init__(self, run: Run) -> None:
        self.run, self.records = run, Records(run)
        self.states = {name: "" if job.outdated else "done" for name, job in run.jobs.items()}
        self.beats: dict[str, Beat] = {}
        self.owned: dict[str, list[Job]] = defaultdict(list)
        for job in sorted(run.jobs.values(), key=lambda job: "model" not in job.wildcards):
            self.owned[job.wildcards.get("model", SHARED)].append(job)

    def standings(self) -> dict[str, Standing]:
        for job in (self.run.jobs[name] for name, state in self.states.items() if state != "done"):
            if record := self.records.since_the_start(job):
                self.states[job.name] = record.state
                if beat := last_beat(self.run, job):
                    self.beats[job.name] = beat
        return {owner: self._standing(jobs) for owner, jobs in self.owned.items()}

    def _standing(self, jobs: list[Job]) -> Standing:
        """The time left is the planned work that remains, at the pace so far, spread over the running jobs."""
        left = [job for job in jobs if self.states[job.name] != "done"]
        running = [job.rule for job in left if self.states[job.name] == "started"]
        planned = sum(job.demand.minutes + STARTING_MINUTES for job in jobs if job.outdated)
        work = max(0.0, sum(job.demand.minutes for job in left) - sum(beat.minutes for beat in self._beats(left)))
        starting = STARTING_MINUTES * len(left)
        pace = _pace(self._beats(jobs)) or _pace(self.beats.values()) or 1
        return Standing(
            jobs_done=len(jobs) - len(left),
            jobs=len(jobs),
            share=1 - (work + starting) / planned if planned else 1,
            minutes_left=work * pace / max(1, len(running)) + starting,
            running=running,
            tokens=sum(beat.tokens for beat in self._beats(jobs)),
        )

    def _beats(self, jobs: list[Job]) -> list[Beat]:
        return [self.beats[job.name] for job in jobs if job.name in self.beats]


def _pace(beats: Iterable[Beat]) -> float | None:
    """Return the minutes that a planned minute has taken, once enough has been timed."""
    timed = [beat for beat in beats if beat.minutes]
    seconds = sum(beat.seconds for beat in timed)
    return seconds / 60 / sum(beat.minutes for beat in timed) if seconds >= LEAST_TIMED_SECONDS else None


def rough_time(minutes: float) -> str:
    return "< 1 min" if minutes < 1 else f"{minutes:.0f} min" if minutes < 120 else f"{minutes / 60:,.0f} h"
