"""The keys and values of a batch that is being generated, allocated once and written in place."""

from collections.abc import Container, Sequence

import torch
from torch.nn.functional import scaled_dot_product_attention

# A bucket's rows differ by at most this share of its length. More buckets waste less, and cost more calls.
SLACK = 1 / 16


class LengthBucket:
    """The keys and values of rows of nearly one length, left-padded so that one attention call serves them all."""

    def __init__(self, longest_prompt: int, new_tokens: int) -> None:
        self.rows: list[int] = []
        self.margins: list[int] = []  # unused columns before each row's prompt
        self.prompt_end = longest_prompt
        self.capacity = longest_prompt + new_tokens
        self._blocks: dict[int, torch.Tensor] = {}  # [row, key or value, head, column, channel]
        self._mask: torch.Tensor | None = None

    def store_prompt(self, block: int, slot: int, key: torch.Tensor, value: torch.Tensor) -> None:
        if block not in self._blocks:
            _, heads, channels = key.shape
            self._blocks[block] = key.new_empty(len(self.rows), 2, heads, self.capacity, channels)
            self._blocks[block][:, :, :, : max(self.margins)] = 0  # a mask does not hide a stray NaN
        keys, values = self._blocks[block][slot, :, :, self.margins[slot] : self.prompt_end]
        keys.copy_(key.transpose(0, 1))
        values.copy_(value.transpose(0, 1))

    def attend(
        self,
        block: int,
        step: int,
        query: torch.Tensor,
        new: torch.Tensor,
        scale: float | None,
        window: int | None,
    ) -> torch.Tensor:
        end = self.prompt_end + step
        start = max(0, end - window) if window else 0
        seen = self._blocks[block][: len(self.rows), :, :, start:end]
        seen[:, :, :, -1] = new
        mask = self._visible(query.device)[..., start:end] if max(self.margins) > start else None
        return scaled_dot_product_attention(query, seen[:, 0], seen[:, 1], attn_mask=mask, scale=scale)

    def drop(self, finished: Container[int], step: int) -> None:
        """Remove finished rows. The last row moves into each gap, which copies one row and not the whole bucket."""
        for slot in reversed(range(len(self.rows))):
            if self.rows[slot] not in finished:
                continue
            row, margin, self._mask = self.rows.pop(), self.margins.pop(), None
            if slot < len(self.rows):
                self.rows[slot], self.margins[slot] = row, margin
                for stored in self._blocks.values():
                    written = stored[:, :, :, : self.prompt_end + step]
                    written[slot] = written[len(self.rows)]

    def _visible(self, device: torch.device) -> torch.Tensor:
        if self._mask is None or self._mask.device != device:
            margins = torch.tensor(self.margins, device=device).view(-1, 1, 1, 1)
            self._mask = torch.arange(self.capacity, device=device) >= margins
        return self._mask


class KeyValueCache:
    def __init__(self, prompt_lengths: Sequence[int], new_tokens: int) -> None:
        self.step = 0  # how many generated tokens each row has been fed, the current pass included
        self._buckets: list[LengthBucket] = []
        self._places: dict[int, tuple[LengthBucket, int]] = {}
        for row, length in sorted(enumerate(prompt_lengths), key=lambda entry: -entry[1]):
            if not self._buckets or self._buckets[-1].prompt_end - length > SLACK * (length + new_tokens):
                self._buckets.append(LengthBucket(length, new_tokens))
            bucket = self._buckets[-1]
            self._places[row] = bucket, len(bucket.rows)
            bucket.rows.append(row)
            bucket.margins.append(bucket.prompt_end - length)

    @property
    def rows(self) -> list[int]:
        """The unfinished rows, in the order in which `attend` expects their tokens."""
        return [row for bucket in self._buckets for row in bucket.rows]

    def store_prompt(self, block: int, row: int, key: torch.Tensor, value: torch.Tensor) -> None:
        bucket, slot = self._places[row]
        bucket.store_prompt(block, slot, key, value)

    def attend(
        self,
        block: int,
        query: torch.Tensor,
        key: torch.Tensor,
        value: torch.Tensor,
        scale: float | None,
        window: int | None,
    ) -> torch.Tensor:
        """Return the attention output of each row's newest token, over that row's earlier tokens."""
        sizes = [len(bucket.rows) for bucket in self._buckets]
        # Query heads that share a key head pose as its sequence of queries, so its keys are read once.
        queries = query.contiguous().unflatten(1, (key.shape[1], -1)).split(sizes)
        news = torch.stack((key, value), dim=1).split(sizes)
        outputs = [
            bucket.attend(block, self.step, own_query, new, scale, window)
            for bucket, own_query, new in zip(self._buckets, queries, news, strict=True)
        ]
        return torch.cat(outputs).flatten(1, 2)

    def drop(self, finished: Container[int]) -> None:
        for bucket in self._buckets:
            bucket.drop(finished, self.step)
        self._buckets = [bucket for bucket in self._buckets if bucket.rows]
