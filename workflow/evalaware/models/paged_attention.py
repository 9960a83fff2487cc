"""One step of decoding in plain torch: each row's newest token attends to its pages and to its cell's prefix.

Every page and every prefix is attended to apart, and a row's parts are then weighted by their log-sum-exp. So the
work follows the tokens that are stored, and not the longest row.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import torch

from evalaware.models.cache import KeyValueCache, Prefixes
from evalaware.models.kernels import prefers_onednn

# Finite, so that a part which lies wholly outside a sliding window gets no weight, and no NaN.
HIDDEN = -1e30
PADDING_WORTH_A_CALL = 16  # in rows

Attended = tuple[torch.Tensor, torch.Tensor]  # outputs[part, key head, query, channel], and their log-sum-exp


class PagedAttention:
    def __init__(self, stored: KeyValueCache) -> None:
        """The cache has grown by the newest token of each row."""
        self.blocks, prefixes = stored.blocks, stored.prefixes and stored.prefixes.of(stored.rows.tolist())
        # Blocks can differ in their device and their window.
        self._pages = cache(lambda device, window: _Pages(stored, device, window))
        self._cells = cache(lambda device, window: prefixes and _Cells(prefixes, stored.lengths - 1, device, window))

    def __call__(
        self,
        block: int,
        query: torch.Tensor,
        key: torch.Tensor,
        value: torch.Tensor,
        scale: float | None,
        window: int | None,
    ) -> torch.Tensor:
        pages = self._pages(query.device, window)
        stored = self.blocks[block][:, : len(pages.owner)]
        stored[:, pages.newest_page, :, pages.newest_column] = torch.stack((key, value), dim=1)
        # Query heads that share a key head pose as its sequence of queries, so its keys are read once.
        queries = query.unflatten(1, (key.shape[1], -1))
        outputs, log_sums = attend_to_parts(queries.index_select(0, pages.owner), stored, pages.mask, scale)
        if cells := self._cells(query.device, window):
            shared, shared_log_sums = cells.attend(block, queries, scale)
            outputs, log_sums = torch.cat((outputs, shared)), torch.cat((log_sums, shared_log_sums))
        weights = (log_sums[pages.parts] + pages.parts_mask).softmax(1)
        by_row = outputs.index_select(0, pages.parts.flatten()).unflatten(0, pages.parts.shape)
        return (by_row * weights[..., None]).sum(1).flatten(1, 2).to(query.dtype)


def attend_to_parts(
    queries: torch.Tensor, stored: torch.Tensor, mask: torch.Tensor | None, scale: float | None
) -> Attended:
    """Attend from queries[part, head, query, channel] to stored[key or value, part, head, column, channel]."""
    is_emulated = queries.is_cpu and queries.dtype != torch.float32 and not prefers_onednn(queries.dtype)
    return (attend_by_flash if is_emulated else attend_by_products)(queries, stored, mask, scale)


def attend_by_flash(
    queries: torch.Tensor, stored: torch.Tensor, mask: torch.Tensor | None, scale: float | None
) -> Attended:
    return torch.ops.aten._scaled_dot_product_flash_attention_for_cpu(queries, *stored, attn_mask=mask, scale=scale)


def attend_by_products(
    queries: torch.Tensor, stored: torch.Tensor, mask: torch.Tensor | None, scale: float | None
) -> Attended:
    """The same, on any device. Scores are kept in 32 bits, since some models' are too large for 16."""
    scores = _wide_product(queries.flatten(0, 1), stored[0].flatten(0, 1).mT)
    scores = scores.unflatten(0, queries.shape[:2]).mul_(scale or queries.shape[-1] ** -0.5)
    weights = (scores if mask is None else scores.add_(mask)).softmax(-1)
    return weights.to(stored.dtype) @ stored[1], scores.amax(-1) - weights.amax(-1).log()


def _wide_product(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    if left.is_cuda and left.dtype != torch.float32:
        return torch.bmm(left, right, out_dtype=torch.float32)
    if left.is_cpu and left.dtype == torch.bfloat16:
        # oneDNN sums in 32 bits and then rounds. A second product gives what that lost, sooner than the keys widen.
        rounded = left @ right
        return rounded.float().add_(torch.baddbmm(rounded, left, right, beta=-1))
    return left.float() @ right.float()


class _Pages:
    """Whose each page is, and which of its columns that row sees."""

    def __init__(self, stored: KeyValueCache, device: torch.device, window: int | None) -> None:
        table, is_owned, newest = stored.table, stored.owned(), stored.lengths - 1
        rows, page_tokens = np.arange(len(newest)), next(iter(stored.blocks.values())).shape[3]
        owner, order = np.array(is_owned.nonzero())[:, table[is_owned].argsort()]
        distances = (newest[owner] - order * page_tokens)[:, None] - np.arange(page_tokens)
        self.mask = _mask(distances, window, device)[:, None, None]
        self.owner = torch.tensor(owner, device=device)
        self.newest_page = torch.tensor(table[rows, newest // page_tokens], device=device)
        self.newest_column = torch.tensor(newest % page_tokens, device=device)
        # A row is padded with its own first page, so that another row's NaN cannot reach it.
        is_part = is_owned[:, : order.max() + 1]
        parts = np.where(is_part, table[:, : is_part.shape[1]], table[:, :1])
        if stored.prefixes:  # what each row found there follows the pages, as one more part
            parts, is_part = np.column_stack((parts, len(owner) + rows)), np.column_stack((is_part, is_part[:, 0]))
        self.parts = torch.tensor(parts, device=device)
        self.parts_mask = torch.tensor(
            np.where(is_part, 0, -np.inf)[..., None, None], dtype=torch.float32, device=device
        )


class _Cells:
    """The rows of each cell. They pose as one long sequence of queries, so the cell's prefix is read once."""

    def __init__(self, prefixes: Prefixes, newest: np.ndarray, device: torch.device, window: int | None) -> None:
        members: list[list[int]] = [[] for _ in range(max(prefixes.cells) + 1)]
        for row, cell in enumerate(prefixes.cells):
            members[cell].append(row)
        self.blocks, self.runs = prefixes.blocks, []
        places, taken = np.empty(len(newest), int), 0
        for run in runs_of_like_size([len(own) for own in members]):
            rows, mask = np.array(_padded([own or [0] for own in members[run]])), None
            if window and window <= prefixes.length + newest.max():
                mask = _mask(newest[rows][..., None] + np.arange(prefixes.length, 0, -1), window, device)
            self.runs.append((run, torch.tensor(rows, device=device), mask))
            for own in members[run]:
                places[own] = taken + np.arange(len(own))
                taken += rows.shape[1]
        self.places = torch.tensor(places, device=device)

    def attend(self, block: int, queries: torch.Tensor, scale: float | None) -> Attended:
        """Return one part for each row of queries[row, key head, query, channel]."""
        group, found = queries.shape[2], []
        for run, rows, mask in self.runs:
            by_cell = queries[rows].transpose(1, 2).flatten(2, 3)
            by_query = None if mask is None else mask.repeat_interleave(group, dim=1)[:, None]
            parts = attend_to_parts(by_cell, self.blocks[block][:, run], by_query, scale)
            found.append([x.unflatten(2, (-1, group)).transpose(1, 2).flatten(0, 1) for x in parts])
        outputs, log_sums = (torch.cat(pieces).index_select(0, self.places) for pieces in zip(*found, strict=True))
        return outputs, log_sums


def runs_of_like_size(sizes: Sequence[int]) -> Iterator[slice]:
    """Cut the cells into runs. Each cell is padded to the largest of its run, and padding costs as much as a row."""
    start = 0
    for stop in range(1, len(sizes) + 1):
        longer = sizes[start : stop + 1]
        if stop == len(sizes) or len(longer) * max(longer) - sum(longer) > PADDING_WORTH_A_CALL:
            yield slice(start, stop)
            start = stop


def _mask(distances: np.ndarray, window: int | None, device: torch.device) -> torch.Tensor:
    """Return what is added to the scores of keys that lie so many tokens before their query."""
    is_visible = (distances >= 0) & (distances < (window or np.inf))
    return torch.tensor(np.where(is_visible, 0, HIDDEN), dtype=torch.float32, device=device)


def _padded(lists: Sequence[Sequence[int]]) -> list[list[int]]:
    """Fill each list up with its own first item, so that another row's NaN cannot reach it."""
    longest = max(map(len, lists))
    return [[*own, *[own[0]] * (longest - len(own))] for own in lists]
