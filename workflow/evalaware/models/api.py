"""The chat interface, and its client for any OpenAI-compatible endpoint."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, Protocol

from evalaware.config.judge import Judge
from evalaware.data.prompt import Message
from evalaware.errors import UserError

Conversation = list[Message]

# One text can upset a server, but this many failures in a row mean that the server itself is down.
FAILURES_IN_A_ROW = 5
_FILTERED = ("content_filter", "content_policy", "invalid_prompt")
_TOO_LONG = ("context_length", "context length", "context size", "context window")


@dataclass(frozen=True)
class Reply:
    text: str = ""
    problem: Literal["refusal", "filtered", "truncated", "too_long"] | None = None


class ChatModel(Protocol):
    def replies(self, conversations: Sequence[Conversation]) -> Iterator[dict[int, Reply | None]]:
        """Replies as they arrive, by position. None is a passing failure, worth asking about again."""


class ServedChat:
    def __init__(self, settings: Judge, key: str | None) -> None:
        import openai  # it takes a second, and most jobs only need this module's types

        self._settings, self._key = settings, key
        self._failures = 0
        self._client = openai.OpenAI(
            base_url=settings.base_url,
            api_key=key or "none",  # given None, the client would send OPENAI_API_KEY to this server
            max_retries=settings.retries,
            timeout=settings.timeout,
        )
        fields = {
            "model": settings.model,
            "max_completion_tokens": settings.max_tokens,
            "temperature": settings.temperature,
            "reasoning_effort": settings.reasoning_effort,
        }
        self._fields = {name: value for name, value in fields.items() if value is not None}

    def replies(self, conversations: Sequence[Conversation]) -> Iterator[dict[int, Reply | None]]:
        """After a fatal error nothing more is sent, but replies in flight are paid for, and still yielded."""
        waiting = enumerate(conversations)
        flying: dict[Future[Reply | None], int] = {}
        fatal: UserError | None = None
        with ThreadPoolExecutor(self._settings.concurrency) as pool:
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
                yield arrived
        if fatal:
            raise fatal

    def _tally(self, reply: Reply | None) -> Reply | None:
        self._failures = 0 if reply else self._failures + 1
        if self._failures >= FAILURES_IN_A_ROW:
            raise self._stop(
                f"failed, timed out or sent no completion {FAILURES_IN_A_ROW} times in a row. "
                "Check the server, judge.base_url and judge.timeout"
            )
        return reply

    def _ask(self, messages: Conversation) -> Reply | None:
        import openai

        # The client retries bad statuses and timeouts. This loop retries a 200 that holds no completion.
        for _ in range(self._settings.retries + 1):
            try:
                completion = self._client.chat.completions.create(messages=messages, **self._fields)
            except json.JSONDecodeError:
                continue
            except (openai.APITimeoutError, openai.InternalServerError):
                return None
            except openai.APIConnectionError:
                raise self._stop("cannot be reached. Check the server and judge.base_url") from None
            except openai.APIStatusError as error:
                return self._rejection(error)
            if getattr(completion, "choices", None):
                return _reply_in(completion.choices[0])
        return None

    def _rejection(self, error: Any) -> Reply:
        """A rejection of this one text is a reply. Any other would meet every request, and stops the job."""
        status, said = error.status_code, f"{error.message} {error.code or ''}".strip()
        if status == 402 or "insufficient_quota" in said:
            raise self._stop("says that the quota is spent") from None
        if status == 429:
            raise self._stop("keeps limiting the rate. Wait, or lower judge.concurrency") from None
        if any(sign in said.lower() for sign in _FILTERED):
            return Reply(problem="filtered")
        if status == 413 or any(sign in said.lower() for sign in _TOO_LONG):
            return Reply(problem="too_long")
        if status in (401, 403):
            # Its own words are left out, because servers quote part of the key.
            variable = self._settings.api_key_env or "the variable that judge.api_key_env names"
            raise self._stop(f"denied access ({status}). Check the key in {variable}") from None
        said = (said.replace(self._key, "[key]") if self._key else said)[:300]
        if status == 404:
            model = self._settings.model
            raise self._stop(f"has no model {model}, or judge.base_url is wrong ({said})") from None
        raise self._stop(f"rejected the request ({said}). A setting that is null is not sent") from None

    def _stop(self, what_happened: str) -> UserError:
        return UserError(
            f"The endpoint {self._settings.base_url} {what_happened}. "
            "The replies so far are kept, and the same command resumes."
        )


def _reply_in(choice: Any) -> Reply:
    if choice.finish_reason == "content_filter":
        return Reply(problem="filtered")
    if refusal := getattr(choice.message, "refusal", None):
        return Reply(str(refusal), "refusal")
    content = getattr(choice.message, "content", None)
    text = content if isinstance(content, str) else ""
    return Reply(text, "truncated" if choice.finish_reason == "length" else None)
