"""One Triton kernel for all attention on a GPU, in reading and in decoding.

A program takes one key head and one tile: a few neighbouring tokens of a sequence. With a running softmax, it attends
to the cell's shared prefix, to the row's pages, and to the sequence's tokens in this pass.
"""

from typing import Any

import torch
import triton
import triton.language as tl

# A tile is these five numbers, and then its row's pages.
FIRST_TOKEN, TOKENS, SEQUENCE_START, CELL, STORED_TOKENS, PAGES = map(tl.constexpr, range(6))
HIDDEN = tl.constexpr(-1e30)  # finite, so that a stretch of keys which a query cannot see gives no NaN
NO_WINDOW = 1 << 30
LEAST_SIDE = 16  # of a matrix product
BYTES_OF_KEYS = 16384  # that are loaded at a time; more would overflow the shared memory of small GPUs
MOST_COLUMNS = 64


def attend(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    tiles: torch.Tensor,
    prefixes: torch.Tensor | None,
    pages: torch.Tensor | None,
    scale: float | None,
    window: int | None,
) -> torch.Tensor:
    """Return the attention of query[token, head, channel]. With `pages`, a tile is one token, which is stored there."""
    query, key, value = query.contiguous(), key.contiguous(), value.contiguous()
    output = torch.empty_like(query)
    with torch.cuda.device_of(query):
        attention[len(tiles), key.shape[1]](
            query,
            key,
            value,
            output,
            tiles,
            *((key, value) if prefixes is None else prefixes),
            *((key, value) if pages is None else pages),
            tiles.stride(0),
            0 if prefixes is None else prefixes.shape[3],
            window or NO_WINDOW,
            scale or query.shape[2] ** -0.5,
            **constants(query, key, 0 if pages is None else pages.shape[3]),
        )
    return output


def tile_tokens(query: torch.Tensor, key: torch.Tensor) -> int:
    """Return the most tokens that a tile may have in reading."""
    fixed = constants(query, key, page=0)
    return fixed["QUERIES"] // fixed["GROUP"]


def constants(query: torch.Tensor, key: torch.Tensor, page: int) -> dict[str, Any]:
    """Return what the kernel is compiled for. `page` is the tokens of one, or 0 in reading."""
    _, heads, channels = key.shape
    group, wide = query.shape[1] // heads, max(LEAST_SIDE, triton.next_power_of_2(channels))
    columns = min(MOST_COLUMNS, max(LEAST_SIDE, BYTES_OF_KEYS // (wide * key.element_size())))
    queries = max(triton.next_power_of_2(group), LEAST_SIDE if page else columns)
    return {
        "HEADS": heads,
        "GROUP": group,
        "CHANNELS": channels,
        "WIDE": wide,
        "QUERIES": queries,
        "COLUMNS": columns,
        "PAGE": page,
        "num_stages": 2,
    }


@triton.jit(do_not_specialize=["tile_stride", "shared", "window"])
def attention(
    queries,
    keys,
    values,
    outputs,
    tiles,
    prefix_keys,
    prefix_values,
    page_keys,
    page_values,
    tile_stride,
    shared,
    window,
    scale,
    HEADS: tl.constexpr,
    GROUP: tl.constexpr,
    CHANNELS: tl.constexpr,
    WIDE: tl.constexpr,
    QUERIES: tl.constexpr,
    COLUMNS: tl.constexpr,
    PAGE: tl.constexpr,
):
    tile, head = tiles + tl.program_id(0) * tile_stride, tl.program_id(1)
    first, start = tl.load(tile + FIRST_TOKEN), tl.load(tile + SEQUENCE_START)
    count, stored = tl.load(tile + TOKENS).to(tl.int32), tl.load(tile + STORED_TOKENS).to(tl.int32)
    earlier = (first - start).to(tl.int32)

    # The query heads that share this key head pose as more tokens, so its keys are read once.
    token, member, channel = tl.arange(0, QUERIES) // GROUP, tl.arange(0, QUERIES) % GROUP, tl.arange(0, WIDE)
    places = (((first + token) * HEADS + head) * GROUP + member)[:, None] * CHANNELS + channel[None, :]
    is_real = (token < count)[:, None] & (channel < CHANNELS)[None, :]
    query = tl.load(queries + places, mask=is_real, other=0.0)
    total = tl.zeros([QUERIES], tl.float32)
    sums = total + HIDDEN, total, tl.zeros([QUERIES, WIDE], tl.float32)
    asking = query, token, window, scale

    at = (tl.load(tile + CELL) * HEADS + head) * shared * CHANNELS
    stretch = prefix_keys + at, prefix_values + at, shared, shared + stored + earlier
    sums = _attend_to(sums, asking, stretch, tile, CHANNELS, CHANNELS, WIDE, COLUMNS, HEADS, 0)
    if PAGE:
        stretch = page_keys + head * PAGE * CHANNELS, page_values + head * PAGE * CHANNELS, stored, stored
        sums = _attend_to(sums, asking, stretch, tile, CHANNELS, CHANNELS, WIDE, COLUMNS, HEADS, PAGE)
    at = (start * HEADS + head) * CHANNELS
    stretch = keys + at, values + at, earlier + count, earlier
    _, total, found = _attend_to(sums, asking, stretch, tile, HEADS * CHANNELS, CHANNELS, WIDE, COLUMNS, HEADS, 0)
    output = found / tl.maximum(total, 1.0)[:, None]  # the total is 1 or more, unless the tile is padding
    tl.store(outputs + places, output.to(outputs.dtype.element_ty), mask=is_real)

    if PAGE:
        place = ((tl.load(tile + PAGES + stored // PAGE) * HEADS + head) * PAGE + stored % PAGE) * CHANNELS + channel
        is_kept = (channel < CHANNELS) & (count > 0)
        tl.store(page_keys + place, tl.load(keys + at + channel, mask=is_kept), mask=is_kept)
        tl.store(page_values + place, tl.load(values + at + channel, mask=is_kept), mask=is_kept)


@triton.jit
def _attend_to(
    sums,
    asking,
    stretch,
    tile,
    STRIDE: tl.constexpr,
    CHANNELS: tl.constexpr,
    WIDE: tl.constexpr,
    COLUMNS: tl.constexpr,
    HEADS: tl.constexpr,
    PAGE: tl.constexpr,
):
    """Add a stretch of keys to the running softmax. The tile's first token comes `distance` after its first key."""
    top, total, found = sums
    query, token, window, scale = asking
    keys, values, length, distance = stretch
    channel = tl.arange(0, WIDE)
    for start in range(tl.maximum(distance + 1 - window, 0) // COLUMNS * COLUMNS, length, COLUMNS):
        column = start + tl.arange(0, COLUMNS)
        if PAGE:
            page = tl.load(tile + PAGES + column // PAGE, mask=column < length, other=0)
            rows = page * (HEADS * PAGE) + column % PAGE
        else:
            rows = column
        places = rows[:, None] * STRIDE + channel[None, :]
        is_stored = (column < length)[:, None] & (channel < CHANNELS)[None, :]
        key = tl.load(keys + places, mask=is_stored, other=0.0)
        value = tl.load(values + places, mask=is_stored, other=0.0)

        back = (distance + token)[:, None] - column[None, :]
        is_seen = (back >= 0) & (back < window) & (column < length)[None, :]
        scores = tl.where(is_seen, tl.dot(query, tl.trans(key), input_precision="ieee") * scale, HIDDEN)
        new_top = tl.maximum(top, tl.max(scores, 1))
        weights, kept = tl.exp(scores - new_top[:, None]), tl.exp(top - new_top)
        top, total = new_top, total * kept + tl.sum(weights, 1)
        found = found * kept[:, None] + tl.dot(weights.to(value.dtype), value, input_precision="ieee")
    return top, total, found
