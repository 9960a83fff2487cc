"""The GPU's attention kernel against plain attention. Without a GPU, it runs in Triton's interpreter."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from evalaware.models import fused_attention
from evalaware.models.cache import KeyValueCache, Prefixes

pytest.importorskip("triton")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
LENGTHS, CELLS = [1, 70, 131], [1, 0, 1]
SHAPES = pytest.mark.parametrize(
    ("group", "channels", "shared", "window", "dtype"),
    [
        (1, 16, 0, None, torch.float32),
        (4, 8, 67, None, torch.float32),
        (5, 24, 67, 75, torch.float32),  # neither is a power of two, and the window ends inside the prefix
        (3, 80, 5, 9, torch.float16),
    ],
)
COMPILE = """
import torch, triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from evalaware.models.attention_kernel import attention, constants

# Qwen3-8B, Olmo 3 7B and 32B, and both kinds of Gemma 4's blocks
for heads, key_heads, channels in [(32, 8, 128), (32, 32, 128), (40, 8, 128), (32, 16, 256), (32, 4, 512)]:
    for page in (0, 64):
        query, key = (torch.empty(1, count, channels, dtype=torch.bfloat16) for count in (heads, key_heads))
        fixed = constants(query, key, page)
        options = {"num_stages": fixed.pop("num_stages")}
        types = dict.fromkeys(attention.arg_names, "*bf16") | {"tiles": "*i64", "scale": "fp32"}
        types |= dict.fromkeys(["tile_stride", "shared", "window"], "i32") | dict.fromkeys(fixed, "constexpr")
        aligned = {(n,): [["tt.divisibility", 16]] for n, own in enumerate(types.values()) if own == "*bf16"}
        kernel = triton.compile(ASTSource(attention, types, fixed, aligned), GPUTarget("cuda", 90, 32), options)
        print(len(kernel.asm["cubin"]), kernel.metadata.shared, int("mma" in kernel.asm["ptx"]))
"""


def plain_attention(query, key, value, window):
    """Of the last tokens of one whole sequence, in float64."""
    query, key, value = (x.double().cpu() for x in (query, key, value))
    key, value = (x.repeat_interleave(query.shape[1] // key.shape[1], dim=1) for x in (key, value))
    back = torch.arange(len(key) - len(query), len(key))[:, None] - torch.arange(len(key))
    scores = torch.einsum("qhc,khc->hqk", query, key) * 0.3
    scores = scores.masked_fill((back < 0) | (back >= (window or len(key))), -torch.inf)
    return torch.einsum("hqk,khc->qhc", scores.softmax(-1), value)


class Sequences:
    def __init__(self, group, channels, shared, dtype):
        torch.manual_seed(0)
        self.random = lambda *shape: torch.randn(*shape, channels, dtype=dtype, device=DEVICE)
        self.group, self.tolerance = group, 1e-5 if dtype == torch.float32 else 5e-3
        before = self.random(2, 2, shared, 2)  # [key or value, cell, token, head]
        self.prefixes = Prefixes(shared, CELLS, {0: before.transpose(2, 3).contiguous()}) if shared else None
        self.earlier = [before[:, cell] for cell in CELLS]

    def extend(self, rows, lengths):
        query, stored = self.random(sum(lengths), 2 * self.group), self.random(2, sum(lengths), 2)
        for row, own in zip(rows, stored.split(lengths, dim=1), strict=True):
            self.earlier[row] = torch.cat((self.earlier[row], own), dim=1)
        return query, *stored

    def check(self, found, query, rows, lengths, window):
        own = zip(rows, query.split(lengths), strict=True)
        expected = torch.cat([plain_attention(queries, *self.earlier[row], window) for row, queries in own])
        torch.testing.assert_close(found.double().cpu(), expected, atol=self.tolerance, rtol=0)


@SHAPES
def test_reading_equals_plain_attention(group, channels, shared, window, dtype):
    sequences = Sequences(group, channels, shared, dtype)
    query, key, value = sequences.extend(range(3), LENGTHS)
    found = fused_attention.within_sequences(LENGTHS, sequences.prefixes)(0, query, key, value, 0.3, window)
    sequences.check(found, query, range(3), LENGTHS, window)


@SHAPES
def test_decoding_equals_plain_attention_as_pages_are_added_and_moved(group, channels, shared, window, dtype):
    sequences = Sequences(group, channels, shared, dtype)
    cache = KeyValueCache(60, 35, sequences.prefixes)
    cache.add([0, 1, 2], LENGTHS)
    cache.store([0, 1, 2], [0, 1, 71])(0, *sequences.extend(range(3), LENGTHS)[1:])
    for step in range(4):
        if step == 2:
            cache.drop([1])
        cache.grow()
        rows = cache.rows.tolist()
        query, key, value = sequences.extend(rows, [1] * len(rows))
        cache.blocks[0][:, cache.used :] = torch.nan
        tiles = torch.tensor(np.pad(fused_attention.step_tiles(cache), ((0, 1), (0, 0))), device=DEVICE)
        padded = [torch.cat((x, torch.full_like(x[:1], torch.nan))) for x in (query, key, value)]
        found = fused_attention.to_pages(tiles, cache.blocks, cache.prefixes)(0, *padded, 0.3, window)
        sequences.check(found[:-1], query, rows, [1] * len(rows), window)


@pytest.mark.slow
def test_it_compiles_for_an_h100_with_tensor_cores_and_little_shared_memory(tmp_path):
    variables = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", COMPILE], env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    sizes, shared_bytes, uses_tensor_cores = np.array(done.stdout.split(), int).reshape(10, 3).T
    assert sizes.all() and uses_tensor_cores.all()
    assert shared_bytes.max() <= 99 * 1024  # which consumer GPUs have too
