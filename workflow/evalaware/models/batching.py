"""Cut work into batches. The cuts depend on the work, the model and the memory budget alone."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

import torch

from evalaware.errors import UserError
from evalaware.models.cache import SLACK
from evalaware.models.model import Model

Result = TypeVar("Result")
Lengths = Sequence[int] | Mapping[int, int]

# Longer passes are no faster. On a CPU they are slower, as their activations leave the processor's cache.
CPU_PASS_TOKENS, GPU_PASS_TOKENS = 1024, 8192
# The share of the budget that a pass works in. Keys and values get the rest.
PASS_SHARE = 1 / 8
# What a block holds at its peak, in multiples of the residual stream.
BLOCK_PEAK = 16
# Logits, their probabilities and one temporary.
LOGIT_COPIES = 3
# About two minutes on two cores, which is all that a killed job may lose.
CPU_BATCH_FLOP = 1.2e13


def passes(model: Model, items: Iterable[int], lengths: Lengths, kept_per_token: int = 0) -> list[list[int]]:
    """Group items into forward passes, longest first. The caller keeps `kept_per_token` more numbers."""
    token_bytes = 4 * (BLOCK_PEAK * model.width + kept_per_token)
    most_tokens = CPU_PASS_TOKENS if model.device.type == "cpu" else GPU_PASS_TOKENS
    limit = min(most_tokens, PASS_SHARE * _budget(model) / token_bytes)
    ordered = sorted(items, key=lambda item: -lengths[item])
    return _fill(model, ordered, lengths, lambda item: [lengths[item] / limit])


def generation_batches(model: Model, prompts: Sequence[Sequence[int]], new_tokens: int) -> list[list[int]]:
    """Group rows that are generated together: longest first, and those of one prompt side by side."""
    lengths = [len(prompt) for prompt in prompts]
    memory = (1 - PASS_SHARE) * _budget(model)
    token_bytes = (1 + SLACK) * _cache_bytes_per_token(model)
    logit_bytes = 4 * LOGIT_COPIES * model.config.vocab_size
    token_flop = 2 * model.network.num_parameters() if model.device.type == "cpu" else 0

    def shares(row: int) -> list[float]:
        tokens = lengths[row] + new_tokens
        return [(tokens * token_bytes + logit_bytes) / memory, tokens * token_flop / CPU_BATCH_FLOP]

    ordered = sorted(range(len(prompts)), key=lambda row: (-lengths[row], tuple(prompts[row])))
    return _fill(model, ordered, lengths, shares)


def retry_on_out_of_memory(
    batches: Iterable[list[int]], run: Callable[[list[int]], Result]
) -> Iterator[tuple[list[int], Result]]:
    """Yield each batch with its result. A batch that the GPU has no room for is split in two and tried again."""
    for batch in batches:
        try:
            result = run(batch)
        except torch.OutOfMemoryError as error:
            if len(batch) == 1:
                raise UserError(
                    "The GPU ran out of memory on a single sequence. Give the job more GPUs, choose a 16-bit "
                    "dtype or generate fewer tokens."
                ) from error
        else:
            yield batch, result
            continue
        torch.cuda.empty_cache()  # only out here has the exception let go of the batch's tensors
        yield from retry_on_out_of_memory([batch[: len(batch) // 2], batch[len(batch) // 2 :]], run)


def check_lengths(model: Model, sequences: Iterable[Sequence[int]]) -> None:
    for sequence in sequences:
        if not 0 < len(sequence) <= model.context_length:
            raise UserError(f"A text has {len(sequence)} tokens, and the model reads 1 to {model.context_length}.")


def _fill(model: Model, items: list[int], lengths: Lengths, shares: Callable[[int], list[float]]) -> list[list[int]]:
    """Pack items into batches in order. `shares` gives the fraction of each limit that an item uses."""
    batches: list[list[int]] = []
    used: list[float] = []
    for item in items:
        needed = shares(item)
        if batches and (model.packed or lengths[item] == lengths[batches[-1][0]]):
            used = [before + share for before, share in zip(used, needed, strict=True)]
            if max(used) <= 1:
                batches[-1].append(item)
                continue
        batches.append([item])
        used = needed
    return batches


def _budget(model: Model) -> float:
    return model.runtime.batch_memory_gb * 2**30


def _cache_bytes_per_token(model: Model) -> int:
    per_block = getattr(model.config, "per_layer_config", None)
    numbers = 0
    for block in range(model.depth):
        config = per_block[block] if per_block else model.config
        heads = getattr(config, "num_attention_heads", None) or 1
        channels = getattr(config, "head_dim", None) or model.width // heads
        if searched := getattr(config, "block_configs", None):  # Nemotron's blocks differ, and many have no attention
            attention = searched[block].attention
            heads = 0 if attention.no_op or attention.replace_with_linear else heads // attention.n_heads_in_group
        else:
            heads = getattr(config, "num_key_value_heads", None) or heads
        numbers += 2 * channels * heads
    return numbers * model.network.dtype.itemsize
