"""The chat interface, and its client for any OpenAI-compatible endpoint."""

import json
import sys
import threading
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from time import monotonic
from typing import Any, Protocol

from evalaware.data.prompt import Message
from evalaware.errors import UserError
from evalaware.served.endpoint import Endpoint
from evalaware.served.pacing import LONGEST_WAIT, Pacer, asked_wait
from evalaware.served.replies import Reply, problem_named, reply_in
from evalaware.served.usage import Usage, describe, store_usage, usage_in

Conversation = list[Message]

# One text can upset a server, but this many failures in a row mean that the server itself is down.
FAILURES_IN_A_ROW = 5
FIRST_BACKOFF, LONGEST_BACKOFF = 0.5, 30.0
SECONDS_BETWEEN_SAVES = 5
BYTES_A_TOKEN = 4
_LIMIT, _OLDER_LIMIT = "max_completion_tokens", "max_tokens"
_HARMLESS: Message = {"role": "user", "content": "Hello."}
# It is never stored, so that the text is asked about again once the account's limit has risen.
_OVER_RATE_LIMIT = Reply(problem="too_long")


class ChatModel(Protocol):
    def replies(self, conversations: Sequence[Conversation]) -> Iterator[dict[int, Reply | None]]:
        """Replies as they arrive, by position. None is a passing failure, worth asking about again."""


class ServedChat:
    """It keeps the count of its tokens under `cache`."""

    def __init__(self, settings: Endpoint, cache: Path) -> None:
        import openai  # it takes a second, and most jobs only need this module's types

        self._settings, self._key, self._cache = settings, settings.api_key(), cache
        self._failures, self._limit_field, self.has_answered = 0, _LIMIT, False
        self._pacer = Pacer(settings)
        self._usage: Usage = Counter()
        self._name, self._counting = uuid.uuid4().hex, threading.Lock()
        self.client = openai.OpenAI(
            base_url=settings.base_url,
            api_key=self._key or "none",  # given None, the client would send OPENAI_API_KEY to this server
            max_retries=0,  # its own retries would not be paced
            timeout=settings.timeout,
        )

    def replies(self, conversations: Sequence[Conversation]) -> Iterator[dict[int, Reply | None]]:
        """After a fatal error nothing more is sent, but replies in flight are paid for, and still yielded."""
        waiting = enumerate(conversations)
        flying: dict[Future[Reply | None], int] = {}
        fatal: UserError | None = None
        saved = monotonic()
        self._pacer.halted.clear()
        with ExitStack() as at_end:
            at_end.callback(self._report_usage)
            pool = at_end.enter_context(ThreadPoolExecutor(self._settings.concurrency))
            at_end.callback(self._wake_sleepers, flying)
            while True:
                room = 0 if fatal else self._settings.concurrency - len(flying)
                flying |= {pool.submit(self._ask, messages): i for i, messages in islice(waiting, room)}
                if not flying:
                    break
                arrived = {}
                for future in wait(flying, return_when=FIRST_COMPLETED).done:
                    index = flying.pop(future)
                    try:
                        arrived[index] = self._tally(future.result())
                    except UserError as error:
                        fatal = fatal or error
                        self._wake_sleepers(flying)
                yield arrived
                if monotonic() - saved > SECONDS_BETWEEN_SAVES:
                    saved = monotonic()
                    self.save_usage()
        if fatal:
            raise fatal

    def request(self, messages: Conversation) -> dict[str, Any]:
        settings = self._settings
        fields = {
            "model": settings.model,
            "messages": messages,
            self._limit_field: settings.max_tokens,
            "temperature": settings.temperature,
            "reasoning_effort": settings.reasoning_effort,
        }
        return {name: value for name, value in fields.items() if value is not None}

    def tokens_of(self, messages: Conversation) -> int:
        """Return roughly what a request counts for against a limit."""
        return len(json.dumps(messages, ensure_ascii=False).encode()) // BYTES_A_TOKEN + self._settings.max_tokens

    def _wake_sleepers(self, flying: dict[Future[Reply | None], int]) -> None:
        if flying:
            self._pacer.halted.set()

    def _tally(self, reply: Reply | None) -> Reply | None:
        if reply is _OVER_RATE_LIMIT:
            print(
                "  A text alone has more tokens than the account may send in a minute. It is skipped.", file=sys.stderr
            )
            return None
        self._failures = 0 if reply else self._failures + 1
        if self._failures >= FAILURES_IN_A_ROW:
            raise self.stop(
                f"failed, timed out or sent no completion {FAILURES_IN_A_ROW} times in a row. "
                "Check the server, judge.base_url and judge.timeout"
            )
        return reply

    def _ask(self, messages: Conversation) -> Reply | None:
        import openai

        request = self.request(messages)
        tokens = self.tokens_of(messages)
        for attempt in range(self._settings.retries + 1):
            if not self._pacer.take_turn(tokens):
                break
            is_last, delay = attempt == self._settings.retries, min(FIRST_BACKOFF * 2**attempt, LONGEST_BACKOFF)
            try:
                if reply := self._send(request, tokens):
                    return reply
            except openai.APITimeoutError:
                pass
            except openai.APIConnectionError:
                if is_last:
                    raise self.stop("cannot be reached. Check the server and judge.base_url") from None
            except openai.APIStatusError as error:
                status, said = error.status_code, error.response.text
                if status == 429 and "request too large" in said.lower():
                    return self._too_large(messages, said)
                if not is_passing(status, said):
                    if _LIMIT in request and _LIMIT in said and not problem_named(status, said):
                        self._limit_field = _OLDER_LIMIT
                        return self._ask(messages)
                    return self.rejection(messages, status, said)
                delay = asked_wait(error.response.headers) or delay
                if status == 429:
                    if is_last or delay > LONGEST_WAIT:
                        raise self.stop(
                            "keeps limiting the rate. Wait, set judge.requests_per_minute and "
                            "judge.tokens_per_minute, or lower judge.concurrency"
                        ) from None
                    self._pacer.heed(error.response.headers, tokens)
                    self._pacer.pause(delay)  # the limit holds for every thread
            if is_last or not self._pacer.sleep(min(delay, LONGEST_WAIT)):
                break
        return None

    def _too_large(self, messages: Conversation, said: str) -> Reply:
        if messages[-1] is _HARMLESS:
            raise self.stop("allows fewer tokens a minute than the shortest request has. Lower judge.max_tokens", said)
        if not self.has_answered:
            self._ask([*messages[:-1], _HARMLESS])
        return _OVER_RATE_LIMIT

    def _send(self, request: dict[str, Any], tokens: int) -> Reply | None:
        response = self.client.chat.completions.with_raw_response.create(**request)
        self._pacer.heed(response.headers, tokens)
        try:
            completion = json.loads(response.text)
        except ValueError:
            return None
        usage, reply = usage_in(completion), reply_in(completion)
        self._pacer.charge(usage["input"] + usage["output"] - tokens)
        with self._counting:
            self._usage.update(usage)
        if reply:
            self.has_answered = True
        return reply

    def rejection(self, messages: Conversation, status: int, said: str) -> Reply | None:
        """A rejection of this one text is a reply. Any other would meet every request, and stops the job."""
        problem = problem_named(status, said)
        is_about_request = status in (400, 413, 422, 451) or (status == 403 and problem == "filtered")
        if not is_about_request or messages[-1] is _HARMLESS:
            raise self.refusal(status, said) from None
        # Servers word their errors as they like. If a harmless text passes, the settings are not at fault.
        if (problem == "too_long" and self.has_answered) or self._ask([*messages[:-1], _HARMLESS]):
            return Reply(problem=problem or "rejected")
        return None

    def refusal(self, status: int, said: str) -> UserError:
        if status == 402 or "insufficient_quota" in said:
            return self.stop("says that the quota is spent")
        if status in (401, 403):
            # Its own words are left out, because servers quote part of the key.
            variable = self._settings.api_key_env or "the variable that judge.api_key_env names"
            return self.stop(f"denied access ({status}). Check the key in {variable}")
        if status == 404:
            return self.stop(f"has no model {self._settings.model}, or judge.base_url is wrong", said)
        return self.stop("rejected the request's settings. A setting that is null is not sent", said)

    def stop(self, what_happened: str, said: str = "") -> UserError:
        said = " ".join((said.replace(self._key, "[key]") if self._key else said).split())[:300]
        problem = f"The endpoint {self._settings.base_url} {what_happened}" + (f" ({said})" if said else "")
        return UserError(f"{problem}. The replies so far are kept, and the same command resumes.")

    def _report_usage(self) -> None:
        if self._usage:
            self.save_usage()
            print(f"  This job's calls to {describe(self._usage, self._settings)}", file=sys.stderr)

    def save_usage(self) -> None:
        with self._counting:
            usage = self._usage.copy()
        if usage:
            store_usage(self._cache, self._settings, self._name, usage)


def is_passing(status: int, said: str) -> bool:
    return status in (408, 409) or status >= 500 or (status == 429 and "insufficient_quota" not in said)
