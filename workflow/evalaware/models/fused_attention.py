"""Lays out a pass or a step as the tiles that the attention kernel takes."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch

from evalaware.models.attention import Attend
from evalaware.models.cache import Blocks, KeyValueCache, Prefixes, ragged_range
from evalaware.models.transfers import sent


def within_sequences(lengths: Sequence[int], prefixes: Prefixes | None = None) -> Attend:
    """Causal attention inside each sequence, and to its prefix."""
    from evalaware.models import attention_kernel  # only torch's CUDA build comes with Triton

    sizes, cells = np.array(lengths), np.array(prefixes.cells if prefixes else [0] * len(lengths))

    @cache
    def tiles(most: int, device: torch.device) -> torch.Tensor:
        sequence, number = ragged_range(-(-sizes // most))
        start, earlier = (sizes.cumsum() - sizes)[sequence], number * most
        tokens = np.minimum(most, sizes[sequence] - earlier)
        return sent(np.column_stack((start + earlier, tokens, start, cells[sequence], 0 * start)), device)

    def attend(
        block: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float | None, window: int | None
    ) -> torch.Tensor:
        own = tiles(attention_kernel.tile_tokens(query, key), query.device)
        return attention_kernel.attend(query, key, value, own, prefixes and prefixes.blocks[block], None, scale, window)

    return attend


def step_tiles(cache: KeyValueCache) -> np.ndarray:
    """Return a tile for each row's newest token. A tile of zeros is padding, which reads and stores nothing."""
    token = np.arange(len(cache.rows))
    cells = cache.prefixes.of(cache.rows.tolist()).cells if cache.prefixes else 0 * token
    return np.column_stack((token, np.ones_like(token), token, cells, cache.lengths - 1, cache.table))


def to_pages(tiles: torch.Tensor, pages: Blocks, prefixes: Prefixes | None) -> Attend:
    """One step of decoding: each row's newest token is stored, and attends to the row's prefix and pages."""
    from evalaware.models import attention_kernel

    on_device = cache(tiles.to)  # a sharded model's blocks lie on several

    def attend(
        block: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float | None, window: int | None
    ) -> torch.Tensor:
        shared = prefixes and prefixes.blocks[block]
        return attention_kernel.attend(query, key, value, on_device(query.device), shared, pages[block], scale, window)

    return attend
