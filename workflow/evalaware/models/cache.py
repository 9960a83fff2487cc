"""Stored keys and values: of the prefix that rows share, and of each row's own tokens, in pages."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Self, TypeVar

import numpy as np
import torch

from evalaware.models.transfers import sent

PAGE_TOKENS = 64

Blocks = dict[int, torch.Tensor]  # [key or value, page, head, column, channel]
# (block, key, value): receives the keys and values[token, head, channel] of a whole pass.
Write = Callable[[int, torch.Tensor, torch.Tensor], None]
# (rows, the token of the pass at which each begins) -> what stores them. Rows may share their tokens.
Store = Callable[[Sequence[int], Sequence[int]], Write]
Count = TypeVar("Count", int, np.ndarray)


def pages_for(tokens: Count) -> Count:
    return -(-tokens // PAGE_TOKENS)


@dataclass(frozen=True, eq=False)
class Prefixes:
    """The first `length` tokens, which all rows share. Each cell has one page of them, under its intervention."""

    length: int
    cells: list[int]  # of each row
    blocks: Blocks = field(default_factory=dict)

    def of(self, rows: Sequence[int]) -> Self:
        return replace(self, cells=[self.cells[row] for row in rows])

    def store(self, cells: Sequence[int], starts: Sequence[int]) -> Write:
        sequence, column = ragged_range([self.length] * len(cells))
        places = np.array(starts)[sequence] + column, np.array(cells)[sequence], column
        return _writer(self.blocks, max(self.cells) + 1, self.length, places)


class KeyValueCache:
    """A row's pages hold its tokens after the shared prefix. The pages in use are always the first ones."""

    def __init__(self, capacity: int, most_pages_a_row: int, prefixes: Prefixes | None = None) -> None:
        self.capacity, self.used, self.prefixes = capacity, 0, prefixes
        self.shared = prefixes.length if prefixes else 0
        self.blocks: Blocks = {}
        # By row, oldest first.
        self.rows, self.lengths = np.empty(0, int), np.empty(0, int)
        self.table = np.empty((0, most_pages_a_row), int)

    def add(self, rows: Sequence[int], lengths: Sequence[int]) -> None:
        """Set aside pages for prompts, which `store` must fill before any row is dropped."""
        extended = np.append(self.lengths, lengths)
        self.rows, self.lengths = np.append(self.rows, rows), np.pad(self.lengths, (0, len(rows)))
        self.table = np.pad(self.table, ((0, len(rows)), (0, 0)))
        self._extend(extended)

    def store(self, rows: Sequence[int], starts: Sequence[int]) -> Write:
        place_of = {row: place for place, row in enumerate(self.rows.tolist())}
        own = np.array([place_of[row] for row in rows])
        sequence, token = ragged_range(self.lengths[own])
        page = self.table[own[sequence], token // PAGE_TOKENS]
        places = np.array(starts)[sequence] + token, page, token % PAGE_TOKENS
        return _writer(self.blocks, self.capacity, PAGE_TOKENS, places, self.used)

    def can_grow(self) -> bool:
        return pages_for(self.lengths + 1).sum() <= self.capacity

    def grow(self) -> None:
        """Make room for one more token of each row, which the step's attention stores."""
        self._extend(self.lengths + 1)

    def drop(self, rows: Collection[int]) -> None:
        """Remove rows. The last pages move into their gaps, so attention never reads a page that nobody owns."""
        stays = ~np.isin(self.rows, list(rows))
        freed = self.table[self.owned() & ~stays[:, None]]
        self.rows, self.lengths, self.table = self.rows[stays], self.lengths[stays], self.table[stays]
        self.used -= len(freed)
        if (is_beyond := self.owned() & (self.table >= self.used)).any():
            moves = cache(partial(sent, np.stack((self.table[is_beyond], gaps := freed[freed < self.used]))))
            for stored in self.blocks.values():
                old, new = moves(stored.device)
                stored[:, new] = stored[:, old]
            self.table[is_beyond] = gaps

    def owned(self) -> np.ndarray:
        """Return which entries of `table` name a page."""
        return np.arange(self.table.shape[1]) < pages_for(self.lengths)[:, None]

    def _extend(self, lengths: np.ndarray) -> None:
        before, self.lengths = self.owned(), lengths
        is_new = self.owned() & ~before
        first, self.used = self.used, self.used + int(is_new.sum())
        self.table[is_new] = np.arange(first, self.used)
        for stored in self.blocks.values() if first < self.used else []:
            stored[:, first : self.used].zero_()  # a mask does not hide a stray NaN


def ragged_range(lengths: Sequence[int] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For sequences that lie end to end, return each item's sequence and its place in that."""
    sequence = np.repeat(np.arange(len(lengths)), lengths)
    return sequence, np.arange(len(sequence)) - (np.cumsum(lengths) - lengths)[sequence]


def _writer(blocks: Blocks, pages: int, columns: int, places: Sequence[np.ndarray], used: int = 0) -> Write:
    """`places` has the pass's tokens, and each one's page and column. A block is allocated when it is first seen."""
    on_device = cache(partial(sent, np.stack(places)))

    def write(block: int, key: torch.Tensor, value: torch.Tensor) -> None:
        if block not in blocks:
            blocks[block] = key.new_empty(2, pages, key.shape[1], columns, key.shape[2])
            blocks[block][:, :used].zero_()
        token, page, column = on_device(key.device)
        blocks[block][:, page, :, column] = torch.stack((key, value), dim=1)[token]

    return write
