"""Spaces the requests of all threads to the limits that the user and the server state."""

import re
import threading
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import monotonic, time

from evalaware.served.endpoint import Endpoint

LONGEST_WAIT = 120.0  # seconds. A server that asks for more has a daily limit, which a job should not sit out.
_SECONDS_IN = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600}


class Pacer:
    def __init__(self, settings: Endpoint) -> None:
        self._settings, self._lock, self._free_at = settings, threading.Lock(), 0.0
        self.halted = threading.Event()

    def take_turn(self, tokens: int) -> bool:
        """Wait until a request of this size may go. False if the job halted meanwhile."""
        requests_a_minute = self._settings.requests_per_minute
        gap = max(60 / requests_a_minute if requests_a_minute else 0, self._seconds_for(tokens))
        while True:
            with self._lock:
                now = monotonic()
                if (left := self._free_at - now) <= 0:
                    self._free_at = now + gap
                    return True
            if not self.sleep(left):
                return False

    def sleep(self, seconds: float) -> bool:
        return not self.halted.wait(seconds)

    def pause(self, seconds: float) -> None:
        with self._lock:
            self._free_at = max(self._free_at, monotonic() + seconds)

    def charge(self, tokens: int) -> None:
        """Make up for tokens that a request took beyond its estimate."""
        with self._lock:
            self._free_at += self._seconds_for(max(tokens, 0))

    def heed(self, headers: Mapping[str, str], tokens: int) -> None:
        """Pause until a limit resets, if it has no room for one more round of such requests."""
        for unit, needed in (("requests", 1), ("tokens", tokens)):
            left = headers.get(f"x-ratelimit-remaining-{unit}", "")
            reset = _seconds(headers.get(f"x-ratelimit-reset-{unit}", ""))
            if left.isdecimal() and int(left) < needed * self._settings.concurrency and 0 < reset <= LONGEST_WAIT:
                self.pause(reset)

    def _seconds_for(self, tokens: int) -> float:
        return 60 * tokens / limit if (limit := self._settings.tokens_per_minute) else 0.0


def asked_wait(headers: Mapping[str, str]) -> float:
    """The seconds after which the server wants a retry, or 0 if it does not say."""
    said = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(said).timestamp() - time())
    return _seconds(headers.get("retry-after-ms", "")) / 1000 or _seconds(said)


def _seconds(text: str) -> float:
    """Read 20, 250ms or 1m30.5s. Anything else is 0."""
    parts = re.findall(r"(\d+(?:\.\d+)?)(ms|s|m|h|)", text)
    is_whole = "".join(map("".join, parts)) == text
    return sum(float(number) * _SECONDS_IN[unit] for number, unit in parts) if is_whole else 0.0
