"""Ends a model's thinking for it after a number of tokens, which is known as budget forcing."""

from collections.abc import Sequence
from typing import Any

import torch

from evalaware.models.requests import Decoding, Row, ThinkingLimit
from evalaware.models.sampling import Sampler

# A template that opens the thinking itself does so within the prompt's last tokens.
PROMPT_TAIL = 16


def sampler_for(tokenizer: Any, decoding: Decoding, rows: Sequence[Row]) -> Sampler:
    if decoding.thinking_limit:
        return _Limited(tokenizer, decoding, decoding.thinking_limit, rows)
    return Sampler(decoding, rows)


class _Limited(Sampler):
    """A row that is still thinking at the limit takes the ending's tokens, and then chooses its own again."""

    def __init__(self, tokenizer: Any, decoding: Decoding, limit: ThinkingLimit, rows: Sequence[Row]) -> None:
        super().__init__(decoding, rows)
        self.tokenizer, self.limit = tokenizer, limit
        self.ending = tokenizer.encode(limit.ending, add_special_tokens=False)

    def choose(self, logits: torch.Tensor, rows: Sequence[int]) -> torch.Tensor:
        tokens = super().choose(logits, rows)
        for place, row in enumerate(self.rows[row] for row in rows):
            if 0 <= (past := len(row.tokens) - self.limit.tokens) < len(self.ending) and self._thought_to_limit(row):
                tokens[place] = self.ending[past]
        return tokens

    def _thought_to_limit(self, row: Row) -> bool:
        opening, closing, tokens = self.limit.opening, self.limit.closing, row.tokens[: self.limit.tokens]
        if not opening:
            return closing not in self.tokenizer.decode(tokens)
        text = self.tokenizer.decode([*row.request.prompt[-PROMPT_TAIL:], *tokens])
        return text.rfind(opening) > text.rfind(closing)
