"""Loading a judge's small model, and cutting its work into batches."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import AutoTokenizer, logging

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.errors import UserError
from evalaware.models.loading import pick_device
from evalaware.models.memory import batch_memory_gb

# Matrix products reach full speed on a CPU at about this many rows, and more would only add padding.
CPU_BATCH_TOKENS = 768
ACCELERATOR_TOKENS_PER_GB = 8192
MAX_TOKENS = 512


def load_pretrained(auto_class: Any, judge: Judge, runtime: Runtime) -> tuple[Any, Any]:
    """Return the tokenizer, and the frozen model on its device."""
    device = pick_device(runtime)
    logging.disable_progress_bar()
    origin = {"revision": judge.revision, "trust_remote_code": judge.trust_remote_code}
    try:
        tokenizer = AutoTokenizer.from_pretrained(judge.model, **origin)
        model = auto_class.from_pretrained(judge.model, **origin)
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot load judge.model={judge.model} at judge.revision={judge.revision}: "
            + str(error).partition("\n")[0]
        ) from None
    dtype = torch.float32 if judge.dtype == "auto" else getattr(torch, judge.dtype)
    model.config.use_cache = False
    return tokenizer, model.to(device, dtype).eval().requires_grad_(False)


def batch_tokens(runtime: Runtime, model: Any) -> float:
    if model.device.type == "cpu":
        return CPU_BATCH_TOKENS
    return batch_memory_gb(runtime, model) * ACCELERATOR_TOKENS_PER_GB


def batches(lengths: Sequence[int], tokens: float) -> Iterator[list[int]]:
    """Yield rows of like length together, within a budget of padded tokens."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > tokens:
            yield batch
            batch = []
        batch.append(index)
    yield batch
