"""Progress as plain lines, which read well in a terminal, in a log and beside another job's lines."""

import sys
import time

SECONDS_BETWEEN_LINES = 15


class Progress:
    def __init__(self, label: str, total: int) -> None:
        self.label, self.total, self.done = label, total, 0
        self.started = self.printed = time.monotonic()

    def advance(self, count: int = 1) -> None:
        self.done += count
        now = time.monotonic()
        if 0 < self.done < self.total and now - self.printed >= SECONDS_BETWEEN_LINES:
            self.printed = now
            left = (now - self.started) / self.done * (self.total - self.done)
            print(f"  {self.label}: {self.done}/{self.total}, about {left:.0f} s left", file=sys.stderr)
