"""Progress as plain lines, which read well in a log and beside another job's lines."""

import re
import sys
import time
from dataclasses import dataclass

SECONDS_BETWEEN_LINES = 15
LINE = re.compile(r"  .+: \d+/\d+, about \d+ s left")


@dataclass
class Activity:
    """What this process is doing, for a job's heartbeat to pass on."""

    share: float = 0  # of the loop that advanced last
    tokens: int = 0  # generated so far


ACTIVITY = Activity()


class Progress:
    def __init__(self, label: str, total: int | None = None) -> None:
        self.label, self.total, self.done = label, total, 0
        self.started = self.printed = time.monotonic()

    def advance(self, count: int = 1) -> None:
        self.done += count
        if self.total:
            ACTIVITY.share = min(1, self.done / self.total)
        now = time.monotonic()
        if now - self.printed < SECONDS_BETWEEN_LINES:
            return
        if self.total is None:
            self.printed = now
            print(f"  {self.label}: {self.done:,}", file=sys.stderr)
        elif 0 < self.done < self.total:
            self.printed = now
            left = (now - self.started) / self.done * (self.total - self.done)
            print(f"  {self.label}: {self.done}/{self.total}, about {left:.0f} s left", file=sys.stderr)
