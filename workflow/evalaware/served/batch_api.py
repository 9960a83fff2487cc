"""The chat interface over OpenAI's Batch API. A killed job finds its batch again, and does not submit it twice."""

import json
import re
import sys
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile
from math import inf
from pathlib import Path
from time import sleep
from typing import Any

from evalaware.errors import UserError
from evalaware.served.client import FAILURES_IN_A_ROW, Conversation, ServedChat, is_passing
from evalaware.served.endpoint import Endpoint
from evalaware.served.replies import Reply, problem_named, reply_in
from evalaware.served.usage import Usage, describe, store_usage, usage_in
from evalaware.store.files import write_json
from evalaware.store.keys import key_of

FORMAT_VERSION = 1
MOST_REQUESTS, MOST_BYTES = 50_000, 190_000_000
FIRST_POLL, LONGEST_POLL = 2.0, 60.0
FIRST_QUEUE_WAIT, LONGEST_QUEUE_WAIT = 60.0, 900.0
BATCH_LIFE = 24 * 3600  # in seconds; by then every batch that was in the queue has left it
SHARE_OF_QUEUE = 0.8  # that we fill, since our count of tokens is rough
ROUTE = "/v1/chat/completions"
ENDED = ("completed", "expired", "cancelled", "failed")


class BatchedChat:
    """One batch is in flight at a time. A ticket on disk names its requests, from before it is submitted."""

    def __init__(self, settings: Endpoint, cache: Path) -> None:
        self._settings, self._cache, self._direct = settings, cache, ServedChat(settings, cache)
        self._client = self._direct.client.with_options(max_retries=settings.retries)
        self._most_tokens, self._waited = inf, 0.0

    def replies(self, conversations: Sequence[Conversation]) -> Iterator[dict[int, Reply | None]]:
        import openai

        positions = defaultdict(list)
        for index, messages in enumerate(conversations):
            positions[key_of(messages)].append(index)
        try:
            for replies in self._replies({name: conversations[found[0]] for name, found in positions.items()}):
                yield {index: reply for name, reply in replies.items() for index in positions[name]}
        except openai.APIConnectionError:
            raise self._direct.stop("cannot be reached. Check the server and judge.base_url") from None
        except openai.APIStatusError as error:
            status, said = error.status_code, error.response.text
            if status in (401, 402, 403):
                raise self._direct.refusal(status, said) from None
            raise self._direct.stop(f"answered {status} to a call of its Batch API. Check judge.batch", said) from None

    def _replies(self, wanted: dict[str, Conversation]) -> Iterator[dict[str, Reply | None]]:
        tries: Counter[str] = Counter()
        outcomes: Counter[bool] = Counter()
        while wanted:
            held = tickets(self._cache, self._settings)
            path = next((path for path, ticket in held.items() if wanted.keys() & ticket["requests"]), None)
            if path:
                for replies in self._collect(path, held[path], wanted, tries):
                    yield replies
                    outcomes.update(map(bool, replies.values()))
                if outcomes[False] >= FAILURES_IN_A_ROW and not outcomes[True]:
                    raise self._direct.stop(
                        "answers nothing in its batches. Check the server, or set judge.batch=false"
                    )
            elif self._direct.has_answered:
                self._upload(wanted)
            else:
                # One direct call shows a wrong key or setting now, and not after a day in the queue.
                name, messages = next(iter(wanted.items()))
                del wanted[name]
                for arrived in self._direct.replies([messages]):
                    yield {name: arrived.get(0)}

    def _upload(self, wanted: dict[str, Conversation]) -> None:
        lines: dict[str, bytes] = {}
        size = tokens = 0
        for name, messages in islice(wanted.items(), MOST_REQUESTS):
            request = {"custom_id": name, "method": "POST", "url": ROUTE, "body": self._direct.request(messages)}
            size += len(line := json.dumps(request).encode() + b"\n")
            tokens += self._direct.tokens_of(messages)
            if lines and (size > MOST_BYTES or tokens > self._most_tokens):
                break
            lines[name] = line
        file = self._client.files.create(file=("requests.jsonl", b"".join(lines.values())), purpose="batch")
        ticket = {"format_version": FORMAT_VERSION, "file": file.id, "uploaded": file.created_at, "batch": None}
        write_json(_folder(self._cache, self._settings) / f"{uuid.uuid4().hex}.json", ticket | {"requests": [*lines]})

    def _submit(self, path: Path, ticket: dict[str, Any]) -> str:
        """A job may have died between submitting and noting it, so the server's own list comes first."""
        import openai

        recent = takewhile(lambda batch: batch.created_at >= ticket["uploaded"], self._client.batches.list(limit=100))
        if known := next(
            (own for own in recent if own.input_file_id == ticket["file"] and own.status != "failed"), None
        ):
            return str(known.id)
        try:  # with no retries, since a request whose response was lost may have been taken
            batches = self._direct.client.batches
            return str(batches.create(input_file_id=ticket["file"], endpoint=ROUTE, completion_window="24h").id)
        except (openai.BadRequestError, openai.NotFoundError):
            path.unlink()  # the upload may have expired
            raise

    def _wait_for(self, name: str) -> Any:
        delay, shown = FIRST_POLL, ""
        while (batch := self._client.batches.retrieve(name)).status not in ENDED:
            counts = batch.request_counts
            line = f"  Batch {name} is {batch.status}" + (f": {counts.completed}/{counts.total}" if counts else "")
            if line != shown:
                print(shown := line, file=sys.stderr)
            sleep(delay)
            delay = min(2 * delay, LONGEST_POLL)
        return batch

    def _collect(
        self, path: Path, ticket: dict[str, Any], wanted: dict[str, Conversation], tries: Counter[str]
    ) -> Iterator[dict[str, Reply | None]]:
        import openai

        if not ticket["batch"]:
            ticket["batch"] = self._submit(path, ticket)
            write_json(path, ticket)
        try:
            batch = self._wait_for(ticket["batch"])
            responses = self._download(batch)
        except openai.NotFoundError:
            raise self._direct.stop(
                f"does not have batch {ticket['batch']} or its results. Use the key that submitted it, "
                f"or delete {path} to submit its texts again"
            ) from None
        if batch.status == "failed":
            path.unlink()
            if self._waits_for_room(batch, [wanted[name] for name in ticket["requests"] if name in wanted]):
                write_json(path, ticket | {"batch": None})
            return
        self._waited = 0

        fatal = self._direct.stop(f"says that batch {batch.id} was cancelled") if batch.status == "cancelled" else None
        others = [name for name in ticket["requests"] if name not in wanted and name in responses]
        replies: dict[str, Reply | None] = {}
        for name in (name for name in ticket["requests"] if name in wanted):
            status, body = responses.get(name, (500, None))
            reply = reply_in(body) if status == 200 else None
            if status != 200 and not is_passing(status, said := json.dumps(body)) and not fatal:
                try:
                    reply = self._direct.rejection(wanted[name], status, said)
                except UserError as error:
                    fatal = error
                self._direct.save_usage()
            tries[name] += 1
            if reply or tries[name] > self._settings.retries:
                replies[name] = reply
                del wanted[name]
        yield replies
        # Only now are the replies on disk. Those that another task asked for stay claimed.
        if others:
            write_json(path, ticket | {"requests": others})
        else:
            path.unlink()
        if fatal:
            raise fatal

    def _download(self, batch: Any) -> dict[str, tuple[int, Any]]:
        """Return each request's status and body. A request that expired, or whose line is torn, has none."""
        responses = {}
        for file in filter(None, (batch.output_file_id, batch.error_file_id)):
            for line in self._client.files.content(file).content.splitlines():
                with suppress(ValueError):
                    match json.loads(line):
                        case {"custom_id": name, "response": {"status_code": int(status), "body": body}}:
                            responses[name] = (status, body)
                        case {"custom_id": name, "error": error} if problem_named(400, json.dumps(error)):
                            responses[name] = (400, error)
        usage: Usage = sum((usage_in(body, batched=True) for s, body in responses.values() if s == 200), Counter())
        if usage:
            store_usage(self._cache, self._settings, key_of(batch.id), usage)
            print(f"  Batch {batch.id} to {describe(usage, self._settings)}", file=sys.stderr)
        return responses

    def _waits_for_room(self, batch: Any, requests: Sequence[Conversation]) -> bool:
        """Return whether to submit a failed batch again as it is, after a wait. If not, the next one is smaller.

        An organisation may queue only so many tokens, and the server says how many only when it refuses a batch.
        """
        errors = (batch.errors.data or []) if batch.errors else []
        said, tokens = " ".join(str(error.message) for error in errors), sum(map(self._direct.tokens_of, requests))
        is_full = any(error.code == "token_limit_exceeded" for error in errors)
        stated = re.search(r"Limit: (\d[\d,]*)", said)
        room = SHARE_OF_QUEUE * int(stated[1].replace(",", "")) if stated else 0
        if is_full and tokens <= room and self._waited < BATCH_LIFE:
            delay = min(max(FIRST_QUEUE_WAIT, self._waited), LONGEST_QUEUE_WAIT)
            print(f"  Other batches fill the queue. Trying again in {delay / 60:.0f} minutes.", file=sys.stderr)
            sleep(delay)
            self._waited += delay
            return True
        if not is_full or len(requests) == 1:
            raise self._direct.stop(f"failed batch {batch.id}", said)
        self._most_tokens, self._waited = room if 0 < room < tokens else tokens / 2, 0
        print(f"  Batch {batch.id} is over the queue's limit. Trying {self._most_tokens:,.0f} tokens.", file=sys.stderr)
        return False


def tickets(cache: Path, judge: Endpoint) -> dict[Path, dict[str, Any]]:
    """The judge's batches whose replies have not all been collected."""
    found = {}
    for path in sorted(_folder(cache, judge).glob("*.json")):
        try:
            found[path] = json.loads(path.read_bytes())
        except FileNotFoundError:  # a running job has just collected it
            continue
        except ValueError:
            raise UserError(f"{path} is damaged. Delete it, and the texts of its batch are submitted again.") from None
    return found


def _folder(cache: Path, judge: Endpoint) -> Path:
    return cache / key_of(judge.identity()) / "batches"
