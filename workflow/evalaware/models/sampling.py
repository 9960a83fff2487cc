"""Choose next tokens. Each row draws from a stream of its own, whatever batch or device it is in."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from transformers import TopKLogitsWarper, TopPLogitsWarper

from evalaware.models.requests import Decoding, Row
from evalaware.models.transfers import sent


class Sampler:
    def __init__(self, decoding: Decoding, rows: Sequence[Row]) -> None:
        self.decoding, self.rows = decoding, rows
        self.streams: dict[int, np.random.Generator] = {}

    def choose(self, logits: torch.Tensor, rows: Sequence[int]) -> torch.Tensor:
        """Return one token for each of these rows, from logits[row, vocabulary] and on their device."""
        if self.decoding.temperature == 0:
            return logits.max(-1).indices
        scores = logits.float() / self.decoding.temperature
        if self.decoding.top_k:
            scores = TopKLogitsWarper(self.decoding.top_k)(None, scores)
        if self.decoding.top_p < 1:
            scores = TopPLogitsWarper(self.decoding.top_p)(None, scores)
        return self._gumbel_max(scores.softmax(-1), rows)

    def _gumbel_max(self, probabilities: torch.Tensor, rows: Sequence[int]) -> torch.Tensor:
        """Return a token for each row by the Gumbel-max trick: the largest probability ÷ exponential noise.

        Rounding seldom changes such a sample. Drawing a group of tokens first, and then one of its members, takes
        2√V random numbers in place of V.
        """
        side = math.isqrt(probabilities.shape[-1] - 1) + 1
        square = torch.nn.functional.pad(probabilities, (0, side * side - probabilities.shape[-1]))
        square = square.unflatten(-1, (side, side))
        draws = np.stack([self._stream(row, side).standard_exponential((2, side)) for row in rows])
        noise = sent(draws.astype(np.float32), square.device)
        group = (square.sum(-1) / noise[:, 0]).argmax(-1)
        member = (square[torch.arange(len(rows), device=square.device), group] / noise[:, 1]).argmax(-1)
        return group * side + member

    def _stream(self, row: int, side: int) -> np.random.Generator:
        if row not in self.streams:
            self.streams[row] = np.random.default_rng(self.rows[row].request.seed)
            self.streams[row].standard_exponential((len(self.rows[row].tokens), 2, side))  # those of an earlier job
        return self.streams[row]
