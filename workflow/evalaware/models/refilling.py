"""A batch that stays full: as rows finish, waiting ones take their place."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from evalaware.models.attention import Prefixes
from evalaware.models.batching import Room
from evalaware.models.cache import KeyValueCache, pages_for
from evalaware.models.forward import step
from evalaware.models.model import Model
from evalaware.models.prefill import Prefill
from evalaware.models.requests import Decoding, Request
from evalaware.models.steering import Steering
from evalaware.models.thinking_limit import sampler_for
from evalaware.progress import ACTIVITY

# Rows join several at a time, because a prompt that is read alone makes narrow, slow products.
LEAST_FULLNESS = 0.9
REMEMBERED_LENGTHS = 512


@dataclass(frozen=True)
class Step:
    """A step of decoding that is about to run."""

    rows: int
    waiting: int
    fullness: float  # the share that is taken of the batch's rows or of its memory, whichever is larger


class RefillingBatch:
    def __init__(
        self, model: Model, requests: Sequence[Request], decoding: Decoding, prefixes: Prefixes | None, room: Room
    ) -> None:
        self.model, self.requests, self.prefixes, self.room = model, requests, prefixes, room
        self.limit, shared = decoding.max_new_tokens, prefixes.length if prefixes else 0
        self.stop_texts = decoding.stop_texts
        self.own_lengths = [len(request.prompt) - shared for request in requests]
        self.sampler = sampler_for(model.tokenizer, decoding, requests)
        self.steering = Steering(model, [request.intervention for request in requests], "generated")
        self.cache = KeyValueCache(room.pages, prefixes)
        # A prompt's rows stand side by side, so that they join together and share its lower layers.
        order = sorted(range(len(requests)), key=lambda row: (-self.own_lengths[row], tuple(requests[row].prompt)))
        self.waiting = deque(order)
        self.running: dict[int, list[int]] = {}  # each row's tokens, in the cache's order
        self.ended_lengths: deque[int] = deque(maxlen=REMEMBERED_LENGTHS)

    @torch.inference_mode()
    def run(self, before_step: Callable[[Step], None]) -> Iterator[dict[int, list[int]]]:
        """Yield the tokens of rows as they finish."""
        while self.waiting or self.running:
            if self._fullness() < LEAST_FULLNESS and (rows := self._admit()):
                logits = self._read_prompts(rows)
            else:
                self._make_room()
                before_step(Step(len(rows := list(self.running)), len(self.waiting), self._fullness()))
                logits = self._read_newest_tokens(rows)
            for row, token in zip(rows, self.sampler.choose(logits, rows), strict=True):
                self.running[row].append(token)
            del logits
            ACTIVITY.tokens += len(rows)
            if finished := self._remove([row for row in rows if self._has_ended(self.running[row])]):
                self.ended_lengths.extend(map(len, finished.values()))
                yield finished

    def _admit(self) -> list[int]:
        joining: list[int] = []
        reserved, [expected] = self._reserved_pages(), self._expected_lengths([0])
        while self.waiting and len(self.running) < self.room.rows:
            reserved += pages_for(self.own_lengths[row := self.waiting[0]] + expected)
            if reserved > self.room.pages:
                break
            joining.append(self.waiting.popleft())
            self.running[row] = []
            self.cache.add(row, self.own_lengths[row])
        return joining

    def _make_room(self) -> None:
        """If rows have grown longer than was expected, the youngest start again later."""
        while not self.cache.can_grow():
            self._remove([youngest := next(reversed(self.running))])
            self.sampler.restart(youngest)
            self.waiting.appendleft(youngest)

    def _read_prompts(self, rows: list[int]) -> torch.Tensor:
        def store(block: int, index: int, key: torch.Tensor, value: torch.Tensor) -> None:
            self.cache.store_prompt(block, rows[index], key, value)

        prompts = [self.requests[row].prompt for row in rows]
        interventions = [self.requests[row].intervention for row in rows]
        prefixes = self.prefixes and self.prefixes.of(rows)
        return Prefill(self.model, prompts, interventions, store, prefixes).last_logits()

    def _read_newest_tokens(self, rows: list[int]) -> torch.Tensor:
        tokens = [self.running[row][-1] for row in rows]
        positions = [len(self.requests[row].prompt) + len(self.running[row]) - 1 for row in rows]
        return step(self.model, tokens, positions, self.steering.of(rows), self.cache.grow())

    def _has_ended(self, tokens: list[int]) -> bool:
        if tokens[-1] in self.model.stop_tokens or len(tokens) >= self.limit:
            return True
        # No token is shorter than a byte.
        return any(stop in self.model.tokenizer.decode(tokens[-len(stop.encode()) :]) for stop in self.stop_texts)

    def _remove(self, rows: list[int]) -> dict[int, list[int]]:
        self.cache.drop(rows)
        return {row: self.running.pop(row) for row in rows}

    def _fullness(self) -> float:
        return max(len(self.running) / self.room.rows, self._reserved_pages() / self.room.pages)

    def _reserved_pages(self) -> int:
        expected = self._expected_lengths([len(tokens) for tokens in self.running.values()])
        return sum(
            pages_for(self.own_lengths[row] + length) for row, length in zip(self.running, expected, strict=True)
        )

    def _expected_lengths(self, ages: list[int]) -> list[int]:
        """Return the mean length of the outputs that outlived each age. One that has not ended counts as the limit."""
        lengths = np.array([*self.ended_lengths, *[self.limit] * (len(self.running) + 1)])
        longer = lengths > np.array(ages, int)[:, None]
        return np.ceil((longer * lengths).sum(1) / longer.sum(1)).astype(int).tolist()
