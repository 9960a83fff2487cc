"""The keys and values of the rows that are being generated, in pages, so that rows of any length come and go."""

from collections.abc import Collection
from itertools import chain

import torch
from torch.nn.functional import pad

from evalaware.models.attention import Prefixes
from evalaware.models.paged_attention import PagedAttention

PAGE_TOKENS = 64


def pages_for(tokens: int) -> int:
    return -(-tokens // PAGE_TOKENS)


class KeyValueCache:
    """A row's pages hold its tokens after the shared prefix. The pages in use are always the first ones."""

    def __init__(self, capacity: int, prefixes: Prefixes | None = None) -> None:
        self.capacity, self.prefixes = capacity, prefixes
        self.lengths: dict[int, int] = {}  # by row, oldest first
        self._pages: dict[int, list[int]] = {}
        self._used = 0
        self._blocks: dict[int, torch.Tensor] = {}  # [key or value, page, head, column, channel]

    def add(self, row: int, tokens: int) -> None:
        """Set aside pages for a prompt, which `store_prompt` must fill before any row is dropped."""
        self.lengths[row], self._pages[row] = tokens, self._take(pages_for(tokens))

    def store_prompt(self, block: int, row: int, key: torch.Tensor, value: torch.Tensor) -> None:
        if block not in self._blocks:
            _, heads, channels = key.shape
            self._blocks[block] = key.new_empty(2, self.capacity, heads, PAGE_TOKENS, channels)
        first, count = self._pages[row][0], len(self._pages[row])
        whole_pages = pad(torch.stack((key, value)), (0, 0, 0, 0, 0, count * PAGE_TOKENS - len(key)))
        self._blocks[block][:, first : first + count] = whole_pages.unflatten(1, (count, -1)).transpose(2, 3)

    def can_grow(self) -> bool:
        return sum(pages_for(length + 1) for length in self.lengths.values()) <= self.capacity

    def grow(self) -> PagedAttention:
        """Make room for one more token of each row. Return the attention that stores it, in the order of `lengths`."""
        before = self._used
        for row in self.lengths:
            self.lengths[row] += 1
            self._pages[row] += self._take(pages_for(self.lengths[row]) - len(self._pages[row]))
        for stored in self._blocks.values() if before < self._used else []:
            stored[:, before : self._used] = 0  # a mask does not hide a stray NaN
        blocks = {block: stored[:, : self._used] for block, stored in self._blocks.items()}
        prefixes = self.prefixes and self.prefixes.of(list(self.lengths))
        return PagedAttention(blocks, list(self._pages.values()), list(self.lengths.values()), prefixes)

    def drop(self, rows: Collection[int]) -> None:
        """Remove rows. The last pages move into their gaps, so attention never reads a page that nobody owns."""
        freed = set(chain.from_iterable(self._pages.pop(row) for row in rows))
        for row in rows:
            del self.lengths[row]
        self._used -= len(freed)
        last = [page for page in range(self._used, self._used + len(freed)) if page not in freed]
        if moves := dict(zip(last, sorted(freed), strict=False)):
            for stored in self._blocks.values():
                stored[:, list(moves.values())] = stored[:, last]
            self._pages = {row: [moves.get(page, page) for page in pages] for row, pages in self._pages.items()}

    def _take(self, count: int) -> list[int]:
        self._used += count
        return list(range(self._used - count, self._used))
