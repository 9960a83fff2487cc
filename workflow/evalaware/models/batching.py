"""Cut work into batches. The cuts depend on the work, the model and the memory budget alone."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import torch

from evalaware.errors import OutOfMemory, UserError
from evalaware.models.cache import Prefixes, pages_for
from evalaware.models.memory import cache_bytes_per_token
from evalaware.models.model import Model

Result = TypeVar("Result")
Lengths = Sequence[int] | Mapping[int, int]

# Longer passes are no faster. On a CPU they are slower, as their activations leave the processor's cache.
CPU_PASS_TOKENS, GPU_PASS_TOKENS = 1024, 8192
# Wider products are no faster.
CPU_ROWS, GPU_ROWS = 256, 1024
# The share of the budget that a pass works in. Keys and values get the rest, and shared prefixes are among them.
PASS_SHARE, PREFIX_SHARE = 1 / 8, 1 / 4
# What a block holds at its peak, in multiples of the residual stream.
BLOCK_PEAK = 16
# Logits, their probabilities and one temporary.
LOGIT_COPIES = 3
# About two minutes on two cores, after which a job shows its progress.
CPU_BATCH_FLOP = 1.2e13


def passes(model: Model, items: Iterable[int], lengths: Lengths, kept_per_token: int = 0) -> list[list[int]]:
    """Group items into forward passes, longest first. The caller keeps `kept_per_token` more numbers."""
    token_bytes = 4 * (BLOCK_PEAK * model.width + kept_per_token)
    most_tokens = CPU_PASS_TOKENS if model.device.type == "cpu" else GPU_PASS_TOKENS
    limit = min(most_tokens, PASS_SHARE * budget(model) / token_bytes)
    ordered = sorted(items, key=lambda item: -lengths[item])
    return _fill(ordered, lengths, lambda item, _: [lengths[item] / limit], mixing=model.packed)


@dataclass(frozen=True)
class Room:
    """What a refilling batch may hold at once."""

    rows: int
    pages: int
    pages_of_longest: int

    @classmethod
    def of(cls, model: Model, limits: Sequence[int], prefixes: Prefixes | None) -> Self:
        """`limits` has the most tokens that each row can reach, with its prompt."""
        most = CPU_ROWS if model.device.type == "cpu" else GPU_ROWS
        rows = max(1, min(len(limits), most, int(PASS_SHARE * budget(model) / _logit_bytes(model))))
        shared = prefixes.length if prefixes else 0
        needs = sorted((pages_for(limit - shared) for limit in limits), reverse=True)
        tokens = (1 - PASS_SHARE) * budget(model) / cache_bytes_per_token(model)
        pages = pages_for(int(tokens) - shared * len(set(prefixes.cells if prefixes else []))) - 1
        return cls(rows, max(needs[0], min(pages, sum(needs[:rows]))), needs[0])

    def halved(self) -> Self:
        return replace(self, rows=max(1, self.rows // 2), pages=max(self.pages_of_longest, self.pages // 2))


def whole_batches(model: Model, prompts: Sequence[Sequence[int]], new_tokens: int = 0) -> list[list[int]]:
    """Group rows that start and end together: longest first, and those of one prompt side by side.

    Only the slow path generates `new_tokens` in such batches. It pads the prompts, and reads them in one pass.
    """
    lengths = [len(prompt) for prompt in prompts]
    memory = (1 - PASS_SHARE) * budget(model)
    token_bytes, pass_bytes = cache_bytes_per_token(model), 4 * BLOCK_PEAK * model.width if new_tokens else 0
    token_flop = 2 * model.network.num_parameters() if model.device.type == "cpu" else 0

    def shares(row: int, first: int) -> list[float]:
        length = lengths[first if new_tokens else row]
        needed = (length + new_tokens) * token_bytes + length * pass_bytes + _logit_bytes(model)
        return [needed / memory, (length + new_tokens) * token_flop / CPU_BATCH_FLOP]

    ordered = sorted(range(len(prompts)), key=lambda row: (-lengths[row], tuple(prompts[row])))
    return _fill(ordered, lengths, shares, mixing=model.padded if new_tokens else model.packed)


def retry_on_out_of_memory(
    batches: Iterable[list[int]], run: Callable[[list[int]], Result]
) -> Iterator[tuple[list[int], Result]]:
    """Yield each batch with its result. A batch that the GPU has no room for is split in two and tried again."""
    for batch in batches:
        try:
            result = run(batch)
        except torch.OutOfMemoryError as error:
            if len(batch) == 1:
                raise no_room_for_one() from error
        else:
            yield batch, result
            continue
        torch.cuda.empty_cache()  # only out here has the exception let go of the batch's tensors
        yield from retry_on_out_of_memory([batch[: len(batch) // 2], batch[len(batch) // 2 :]], run)


def no_room_for_one() -> OutOfMemory:
    return OutOfMemory(
        "The GPU ran out of memory on a single sequence. Give the job more GPUs, choose a 16-bit dtype or generate "
        "fewer tokens."
    )


def check_lengths(model: Model, sequences: Iterable[Sequence[int]]) -> None:
    for sequence in sequences:
        if not 0 < len(sequence) <= model.context_length:
            raise UserError(f"A text has {len(sequence)} tokens, and the model reads 1 to {model.context_length}.")


def _fill(
    items: list[int], lengths: Lengths, shares: Callable[[int, int], list[float]], *, mixing: bool
) -> list[list[int]]:
    """Pack items into batches in order, which hold different lengths only if `mixing`.

    `shares` gives the fraction of each limit that an item uses, in a batch that begins with a given one.
    """
    batches: list[list[int]] = []
    used: list[float] = []
    for item in items:
        if batches and (mixing or lengths[item] == lengths[batches[-1][0]]):
            used = [before + share for before, share in zip(used, shares(item, batches[-1][0]), strict=True)]
            if max(used) <= 1:
                batches[-1].append(item)
                continue
        batches.append([item])
        used = shares(item, item)
    return batches


def budget(model: Model) -> float:
    """Return the bytes that a batch may use."""
    return model.batch_memory_gb * 2**30


def _logit_bytes(model: Model) -> int:
    return 4 * LOGIT_COPIES * model.config.vocab_size
