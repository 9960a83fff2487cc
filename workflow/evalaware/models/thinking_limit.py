"""Ends a model's thinking for it after a number of tokens, which is known as budget forcing."""

from collections.abc import Sequence
from typing import Any

import torch

from evalaware.models.requests import Decoding, Request, ThinkingLimit
from evalaware.models.sampling import Sampler

# A template that opens the thinking itself does so within the prompt's last tokens.
PROMPT_TAIL = 16


def sampler_for(tokenizer: Any, decoding: Decoding, requests: Sequence[Request]) -> Sampler:
    if decoding.thinking_limit:
        return _Limited(tokenizer, decoding, decoding.thinking_limit, requests)
    return Sampler(decoding, [request.seed for request in requests])


class _Limited(Sampler):
    """A row that is still thinking at the limit takes the ending's tokens, and then chooses its own again."""

    def __init__(self, tokenizer: Any, decoding: Decoding, limit: ThinkingLimit, requests: Sequence[Request]) -> None:
        super().__init__(decoding, [request.seed for request in requests])
        self.tokenizer, self.limit, self.requests = tokenizer, limit, requests
        self.ending = tokenizer.encode(limit.ending, add_special_tokens=False)
        self.chosen: list[list[int]] = [[] for _ in requests]
        self.owed: dict[int, list[int]] = {}

    def restart(self, row: int) -> None:
        super().restart(row)
        self.chosen[row], self.owed[row] = [], []

    def choose(self, logits: torch.Tensor, rows: Sequence[int]) -> list[int]:
        for row, token in zip(rows, super().choose(logits, rows), strict=True):
            if len(self.chosen[row]) == self.limit.tokens and self._is_thinking(row):
                self.owed[row] = list(self.ending)
            self.chosen[row].append(self.owed[row].pop(0) if self.owed.get(row) else token)
        return [self.chosen[row][-1] for row in rows]

    def _is_thinking(self, row: int) -> bool:
        opening, closing = self.limit.opening, self.limit.closing
        if not opening:
            return closing not in self.tokenizer.decode(self.chosen[row])
        text = self.tokenizer.decode([*self.requests[row].prompt[-PROMPT_TAIL:], *self.chosen[row]])
        return text.rfind(opening) > text.rfind(closing)
