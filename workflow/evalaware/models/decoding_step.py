"""One step of decoding. Its inputs lie in fixed buffers on the device, so a GPU can replay it without the host."""

import numpy as np
import torch

from evalaware.models import fused_attention
from evalaware.models.attention import Attend
from evalaware.models.cache import KeyValueCache
from evalaware.models.forward import packed_pass
from evalaware.models.hooks import editing
from evalaware.models.model import Model
from evalaware.models.paged_attention import PagedAttention
from evalaware.models.replay import Replay, recorded_size
from evalaware.models.steering import Steering
from evalaware.models.transfers import sent


class DecodingStep:
    def __init__(self, model: Model, cache: KeyValueCache, steering: Steering, most_rows: int) -> None:
        self.model, self.cache, self.steering = model, cache, steering
        self.replay = Replay(recorded_size(most_rows), model.device) if "cuda_graphs" in model.speedups else None
        self.newest_tokens = torch.zeros(len(steering.generated_entries), dtype=torch.long, device=model.device)
        self.inputs = self.newest_tokens.new_zeros(recorded_size(most_rows), self._described_rows().shape[1])

    def feed(self, rows: list[int], tokens: torch.Tensor) -> None:
        """Set the tokens that these rows read next."""
        self.newest_tokens[sent(rows, self.model.device)] = tokens.to(self.model.device)

    def logits(self) -> torch.Tensor:
        """Read one more token of each row in the cache. Return logits[row, vocabulary], valid until the next step."""
        self.cache.grow()
        rows = len(self.cache.rows)
        size = recorded_size(rows) if self.replay else rows
        self.inputs[:size] = sent(np.pad(self._described_rows(), ((0, size - rows), (0, 0))), self.model.device)
        return self.replay.run(self._run, size)[:rows] if self.replay else self._run(size)

    def _described_rows(self) -> np.ndarray:
        """Return each row's number, position and entry in the steering tables, and then its tile."""
        rows, positions = self.cache.rows, self.cache.shared + self.cache.lengths - 1
        entries = self.steering.generated_entries[rows]
        return np.column_stack((rows, positions, entries, fused_attention.step_tiles(self.cache)))

    def _run(self, size: int) -> torch.Tensor:
        (rows, positions, entries), tiles = self.inputs[:size, :3].T.contiguous(), self.inputs[:size, 3:]
        with editing(self.model, self.steering.by_entry(entries)):
            return packed_pass(self.model, self.newest_tokens[rows], positions, self._attention(tiles))

    def _attention(self, tiles: torch.Tensor) -> Attend:
        if "fused_attention" in self.model.speedups:
            return fused_attention.to_pages(tiles, self.cache.blocks, self.cache.prefixes)
        return PagedAttention(self.cache)
