"""Sets our two ways of running a model beside its own forward pass, on a few tokens, each time that it is loaded."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from evalaware.errors import UserError
from evalaware.models.attention import Prefixes
from evalaware.models.cache import KeyValueCache, pages_for
from evalaware.models.forward import read, step
from evalaware.models.model import Model
from evalaware.models.prefill import Prefill
from evalaware.models.steering import Intervention

TEXTS = ("The river rose after three days of rain.", "Name a metal that floats on water.")
TOKENS, PREFIX_TOKENS = 8, 2
# Of the logits' spread. A wrong mask, position or state changes them by far more than rounding does.
TOLERANCE_32_BITS, TOLERANCE_16_BITS = 0.002, 0.1


@torch.inference_mode()
def checked(model: Model, source: str) -> Model:
    """Refuse a model whose layers we would misread. Return it as `packed` if that path gives its own logits."""
    model = replace(model, packed=False)
    rows = [model.tokenizer.encode(text)[: TOKENS - shorter] for shorter, text in enumerate(TEXTS)]
    own = [model.network(input_ids=torch.tensor([row], device=model.device), use_cache=False).logits[0] for row in rows]
    if not all(logits.isfinite().all() for logits in own):
        return model  # capture names the layer
    if not _has_one_residual_stream(model, rows[0], own[0]):
        raise UserError(
            f"{source} is a {model.config.model_type} model, whose blocks do not hand on one residual stream that "
            "can be read and steered. Choose another model."
        )
    if (cause := _why_not_packed(packed := replace(model, packed=True), rows, own)) is None:
        return packed
    print(
        f"{source} takes the slow path, because {cause}. Only prompts of one length share a batch, and every steered "
        "prompt is read from its first layer, so a sweep takes several times as long.",
        file=sys.stderr,
    )
    return model


def _has_one_residual_stream(model: Model, tokens: list[int], own: torch.Tensor) -> bool:
    seen = []

    def note(layer: int, hidden: torch.Tensor) -> torch.Tensor:
        seen.append((layer, *hidden.shape))
        return hidden

    try:
        logits = read(model, [tokens], note, logits_at=range(len(tokens)))
    except (RuntimeError, LookupError, AttributeError, TypeError):
        return False
    expected = [(layer, len(tokens), model.width) for layer in range(model.depth + 1)]
    return seen == expected and _agree(model, logits, own)


def _why_not_packed(model: Model, rows: list[list[int]], own: list[torch.Tensor]) -> str | None:
    """Read two prompts together after a prefix, one of them forked half-way up, and decode one more token of each."""
    kinds = set(getattr(model.config, "layer_types", None) or []) - {"full_attention", "sliding_attention"}
    # These two show only on long texts. LongRoPE takes its frequencies from the longest sequence of a pass.
    if kinds or "longrope" in str(getattr(model.config, "rope_parameters", "")):
        return f"it has {min(kinds, default='LongRoPE').replace('_', ' ')} layers"
    prompts, windows = [row[:-1] for row in rows], []
    interventions = [Intervention({model.depth // 2: np.zeros(model.width, np.float32)}), None]
    prefixes = Prefixes(PREFIX_TOKENS, [0, 1])
    cache = KeyValueCache(len(rows) * pages_for(TOKENS), prefixes)
    for row, prompt in enumerate(prompts):
        cache.add(row, len(prompt) - PREFIX_TOKENS)

    def attend(*arguments: Any) -> torch.Tensor:
        windows.append(arguments[-1])
        return paged(*arguments)

    try:
        Prefill(model, [prompt[:PREFIX_TOKENS] for prompt in prompts], interventions, prefixes.store).last_logits()
        first = Prefill(model, prompts, interventions, cache.store_prompt, prefixes).last_logits()
        paged = cache.grow()
        second = step(model, [row[-1] for row in rows], [len(prompt) for prompt in prompts], lambda _, h: h, attend)
    except Exception:  # other people's blocks, which may fail in any way when their attention is replaced
        return "its attention cannot be replaced by ours"
    if _has_sliding_window(model) and not any(windows):
        return "its attention is not told the size of its window"
    expected = torch.stack([*(logits[-2] for logits in own), *(logits[-1] for logits in own)])
    is_right = len(windows) == model.depth and _agree(model, torch.cat([first, second]), expected)
    return None if is_right else "our attention does not reproduce its own"


def _has_sliding_window(model: Model) -> bool:
    kinds = getattr(model.config, "layer_types", None) or ["sliding_attention"]
    return bool(getattr(model.config, "sliding_window", None)) and "sliding_attention" in kinds


def _agree(model: Model, ours: torch.Tensor, own: torch.Tensor) -> bool:
    tolerance = TOLERANCE_32_BITS if model.network.dtype == torch.float32 else TOLERANCE_16_BITS
    error, spread = (ours.float() - own.float()).std(-1), own.float().std(-1)
    return bool((error <= tolerance * spread).all())
