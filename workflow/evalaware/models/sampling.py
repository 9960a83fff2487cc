"""Choose next tokens. Each row draws from a stream of its own, whatever batch or device it is in."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from transformers import TopKLogitsWarper, TopPLogitsWarper

from evalaware.models.requests import Decoding


class Sampler:
    def __init__(self, decoding: Decoding, seeds: Sequence[int]) -> None:
        self.decoding, self.seeds = decoding, seeds
        self.streams = [np.random.default_rng(seed) for seed in seeds]

    def restart(self, row: int) -> None:
        self.streams[row] = np.random.default_rng(self.seeds[row])

    def choose(self, logits: torch.Tensor, rows: Sequence[int]) -> list[int]:
        """One token for each of these rows, from logits[row, vocabulary]."""
        if self.decoding.temperature == 0:
            return logits.max(-1).indices.tolist()
        scores = logits.float() / self.decoding.temperature
        if self.decoding.top_k:
            scores = TopKLogitsWarper(self.decoding.top_k)(None, scores)
        if self.decoding.top_p < 1:
            scores = TopPLogitsWarper(self.decoding.top_p)(None, scores)
        return self._gumbel_max(scores.softmax(-1), rows).tolist()

    def _gumbel_max(self, probabilities: torch.Tensor, rows: Sequence[int]) -> torch.Tensor:
        """Return a token for each row by the Gumbel-max trick: the largest probability ÷ exponential noise.

        Rounding seldom changes such a sample. Drawing a group of tokens first, and then one of its members, takes
        2√V random numbers in place of V.
        """
        side = math.isqrt(probabilities.shape[-1] - 1) + 1
        square = torch.nn.functional.pad(probabilities, (0, side * side - probabilities.shape[-1]))
        square = square.unflatten(-1, (side, side))
        draws = np.stack([self.streams[row].standard_exponential((2, side)) for row in rows])
        noise = torch.from_numpy(draws.astype(np.float32)).to(square.device)
        group = (square.sum(-1) / noise[:, 0]).argmax(-1)
        member = (square[torch.arange(len(rows)), group] / noise[:, 1]).argmax(-1)
        return group * side + member
