"""Sets each way of running a model beside its own forward pass, on a few tokens, each time that it is loaded."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from evalaware.config.base import Speedup
from evalaware.errors import UserError
from evalaware.models.attention import within_sequences
from evalaware.models.cache import KeyValueCache, Prefixes, pages_for
from evalaware.models.decoding_step import DecodingStep
from evalaware.models.forward import packed_pass, read
from evalaware.models.model import Model
from evalaware.models.prefill import Prefill
from evalaware.models.requests import Request
from evalaware.models.slow_path import decode_plainly
from evalaware.models.steering import Intervention, Steering

TEXTS = ("The river rose after three days of rain. ", "Name a metal that floats on water. ")
TOKENS, TOKENS_OF_SEVERAL_PAGES = 8, 200
STEPS = 2  # the second replays what the first recorded
# Of the logits' spread. A wrong mask, position or state changes them by far more than rounding does.
TOLERANCE_32_BITS, TOLERANCE_16_BITS = 0.002, 0.1
SPEEDUPS: dict[Speedup, str] = {
    "fused_attention": "the fused attention kernel",
    "compiled_blocks": "compiled blocks",
    "cuda_graphs": "CUDA graphs",
}


class Trial:
    """Two short texts, and the logits that the model's own pass gives them."""

    def __init__(self, model: Model, tokens: int) -> None:
        tokens = min(tokens, model.context_length)
        self.rows = [model.tokenizer.encode(text * (tokens // 6))[: tokens - n] for n, text in enumerate(TEXTS)]
        inputs = [torch.tensor([row], device=model.device) for row in self.rows]
        self.own = [model.network(input_ids=row, use_cache=False).logits[0] for row in inputs]
        self.prompts = [row[:-STEPS] for row in self.rows]
        self.fed = torch.tensor([row[-STEPS:] for row in self.rows], device=model.device).T

    def failure(self, model: Model, decode: Callable[[Model, "Trial"], list[torch.Tensor]]) -> str | None:
        """Return what is wrong with the logits that `decode` gives after the prompts and after each fed token."""
        try:
            found = torch.stack(decode(model, self), dim=1)
        except Exception as error:  # other people's blocks and compilers, which may fail in any way
            return f"a trial ended in {type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}"
        expected = torch.stack([logits[-1 - STEPS :] for logits in self.own])
        return None if _agree(model, found, expected) else "a trial did not reproduce the model's own logits"


@torch.inference_mode()
def checked(model: Model, source: str, speedups: Sequence[Speedup] = ()) -> Model:
    """Refuse a model whose layers we would misread. Return it with each fast way that gives its own logits."""
    model = replace(model, packed=False, padded=False, speedups=frozenset())
    trial = Trial(model, TOKENS)
    if not all(logits.isfinite().all() for logits in trial.own):
        return model  # capture names the layer
    if not _has_one_residual_stream(model, trial.rows[0], trial.own[0]):
        raise UserError(
            f"{source} is a {model.config.model_type} model, whose blocks do not hand on one residual stream that "
            "can be read and steered. Choose another model."
        )
    if (cause := _why_not_packed(packed := replace(model, packed=True), trial)) is None:
        return _with_speedups(packed, source, speedups) if speedups else packed
    model = replace(model, padded=not (_has_longrope(model) or trial.failure(model, _decode_padded)))
    batches = "A batch waits for its longest output" if model.padded else "Only prompts of one length share a batch"
    print(
        f"{source} takes the slow path, because {cause}. {batches}, and every steered prompt is read from its first "
        "layer, so a sweep takes several times as long.",
        file=sys.stderr,
    )
    return model


def _with_speedups(model: Model, source: str, wanted: Sequence[Speedup]) -> Model:
    trial = Trial(model, TOKENS_OF_SEVERAL_PAGES)
    for speedup in (speedup for speedup in SPEEDUPS if speedup in wanted):
        faster = replace(model, speedups=model.speedups | {speedup})
        lacks_kernel = speedup == "cuda_graphs" and "fused_attention" not in model.speedups
        if cause := "they need the fused kernel" if lacks_kernel else trial.failure(faster, _decode_packed):
            print(f"{source} runs more slowly, without {SPEEDUPS[speedup]}, because {cause}.", file=sys.stderr)
        else:
            model = faster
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


def _why_not_packed(model: Model, trial: Trial) -> str | None:
    kinds = set(getattr(model.config, "layer_types", None) or []) - {"full_attention", "sliding_attention"}
    if kinds or _has_longrope(model):  # these two show only on long texts
        return f"it has {min(kinds, default='LongRoPE').replace('_', ' ')} layers"
    tokens, windows = torch.tensor(trial.rows[0][:2], device=model.device), []

    def attend(*arguments: Any) -> torch.Tensor:
        windows.append(arguments[-1])
        return within_sequences([len(tokens)])(*arguments)

    try:
        packed_pass(model, tokens, torch.arange(len(tokens), device=model.device), attend)
    except Exception:  # other people's blocks, which may fail in any way when their attention is replaced
        windows.clear()
    if len(windows) != model.depth:
        return "its attention cannot be replaced by ours"
    if _has_sliding_window(model) and not any(windows):
        return "its attention is not told the size of its window"
    return trial.failure(model, _decode_packed) and "our attention does not reproduce its own"


def _decode_packed(model: Model, trial: Trial) -> list[torch.Tensor]:
    """Read the prompts together after a prefix, one of them forked half-way up, and decode."""
    interventions = [Intervention({model.depth // 2: np.zeros(model.width, np.float32)}), None]
    rows, pages = [0, 1], pages_for(len(trial.rows[0]))
    prefixes = Prefixes(len(trial.rows[0]) // 4, rows)
    Prefill(model, [prompt[: prefixes.length] for prompt in trial.prompts], interventions, prefixes.store).last_logits()
    cache = KeyValueCache(len(rows) * pages, pages, prefixes)
    cache.add(rows, [len(prompt) - prefixes.length for prompt in trial.prompts])
    found = [Prefill(model, trial.prompts, interventions, cache.store, prefixes).last_logits()]
    step = DecodingStep(model, cache, Steering(model, interventions), len(rows))
    for tokens in trial.fed:
        step.feed(rows, tokens)
        found.append(step.logits().clone())
    return found


def _decode_padded(model: Model, trial: Trial) -> list[torch.Tensor]:
    found: list[torch.Tensor] = []

    def choose(logits: torch.Tensor) -> torch.Tensor:
        found.append(logits.clone())
        return trial.fed[min(len(found), STEPS) - 1].to(logits.device)

    decode_plainly(model, [Request(prompt) for prompt in trial.prompts], STEPS + 1, choose)
    return found


def _has_longrope(model: Model) -> bool:
    """Its frequencies follow the longest sequence of a pass."""
    return "longrope" in str(getattr(model.config, "rope_parameters", ""))


def _has_sliding_window(model: Model) -> bool:
    kinds = getattr(model.config, "layer_types", None) or ["sliding_attention"]
    return bool(getattr(model.config, "sliding_window", None)) and "sliding_attention" in kinds


def _agree(model: Model, ours: torch.Tensor, own: torch.Tensor) -> bool:
    tolerance = TOLERANCE_32_BITS if model.network.dtype == torch.float32 else TOLERANCE_16_BITS
    error, spread = (ours.float() - own.float().to(ours.device)).std(-1), own.float().std(-1).to(ours.device)
    return bool((error <= tolerance * spread).all())
