"""The one generation path. Rows of many prompts and interventions are decoded together."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

import torch

from evalaware.models.batching import Room, check_lengths, no_room_for_one, retry_on_out_of_memory, whole_batches
from evalaware.models.cache import Prefixes
from evalaware.models.model import Model
from evalaware.models.prefixes import sharing_prefixes
from evalaware.models.refilling import RefillingBatch, Step
from evalaware.models.requests import Completion, Decoding, Request, Row
from evalaware.models.slow_path import decode_plainly
from evalaware.models.thinking_limit import sampler_for
from evalaware.progress import ACTIVITY

__all__ = ["Completion", "Decoding", "Request", "Step", "generate"]


def generate(
    model: Model,
    requests: Sequence[Request],
    decoding: Decoding,
    *,
    before_step: Callable[[Step], None] = lambda _: None,
    unfinished: dict[int, list[int]] | None = None,
) -> Iterator[dict[int, Completion]]:
    """Yield completions by request index as they finish.

    `unfinished` has the tokens of rows that were begun. They are carried on, and whenever `before_step` is called it
    has those of every row that has not been yielded. The slow path calls nothing, and starts its rows afresh.
    """
    check_lengths(model, (request.prompt for request in requests))
    unfinished = {} if unfinished is None else unfinished
    rows = [Row(request, unfinished.setdefault(index, [])) for index, request in enumerate(requests)]
    found = (
        _decode_packed(model, rows, decoding, before_step) if model.packed else _decode_slowly(model, rows, decoding)
    )
    for ended in found:
        yield {row: _completion(model, unfinished.pop(row), decoding.stop_texts) for row in ended}


def _decode_packed(
    model: Model, rows: list[Row], decoding: Decoding, before_step: Callable[[Step], None]
) -> Iterator[list[int]]:
    prompts, interventions = [row.request.prompt for row in rows], [row.request.intervention for row in rows]
    for group, prefixes in sharing_prefixes(model, prompts, interventions) if rows else []:
        for ended in _within_memory(model, [rows[row] for row in group], decoding, prefixes, before_step):
            yield [group[place] for place in ended]


def _within_memory(
    model: Model, rows: list[Row], decoding: Decoding, prefixes: Prefixes | None, before_step: Callable[[Step], None]
) -> Iterator[list[int]]:
    """If the GPU runs out of memory, the unfinished rows carry on with half as much room."""
    room = Room.of(model, [len(row.request.prompt) + decoding.max_new_tokens for row in rows], prefixes)
    unfinished = set(range(len(rows)))
    while left := sorted(unfinished):
        batch = RefillingBatch(model, [rows[row] for row in left], decoding, prefixes and prefixes.of(left), room)
        try:
            for ended in batch.run(before_step):
                unfinished -= {left[place] for place in ended}
                yield [left[place] for place in ended]
        except torch.OutOfMemoryError as error:
            if room.rows == 1:
                raise no_room_for_one() from error
            room = room.halved()
        del batch
        torch.cuda.empty_cache()  # only out here has the exception let go of the batch's tensors


def _decode_slowly(model: Model, rows: list[Row], decoding: Decoding) -> Iterator[list[int]]:
    def decode(batch: list[int]) -> None:
        own = [rows[row] for row in batch]
        for row in own:
            row.tokens.clear()
        sampler = sampler_for(model.tokenizer, decoding, own)

        def choose(logits: torch.Tensor) -> torch.Tensor:
            tokens = sampler.choose(logits, range(len(own)))
            for row, token in zip(own, tokens.tolist(), strict=True):
                row.tokens.append(token)
            ACTIVITY.tokens += len(own)
            return tokens

        decode_plainly(model, [row.request for row in own], decoding.max_new_tokens, choose)

    batches = whole_batches(model, [row.request.prompt for row in rows], decoding.max_new_tokens)
    return (batch for batch, _ in retry_on_out_of_memory(batches, decode))


def _completion(model: Model, tokens: list[int], stop_texts: Sequence[str]) -> Completion:
    stop = next((index for index, token in enumerate(tokens) if token in model.stop_tokens), None)
    text = model.tokenizer.decode(tokens[:stop]) if stop_texts else ""
    if starts := [text.index(stop_text) for stop_text in stop_texts if stop_text in text]:
        stop = bisect_left(range(len(tokens)), min(starts), key=lambda end: len(model.tokenizer.decode(tokens[:end])))
    return Completion(tokens[:stop], truncated=stop is None)
