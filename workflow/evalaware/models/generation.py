"""The one generation path. Rows of many prompts and interventions are decoded together."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

import torch
from transformers import LogitsProcessorList

from evalaware.models.attention import Prefixes
from evalaware.models.batching import Room, check_lengths, no_room_for_one, retry_on_out_of_memory, whole_batches
from evalaware.models.hooks import editing
from evalaware.models.model import Model
from evalaware.models.prefixes import sharing_prefixes
from evalaware.models.refilling import RefillingBatch, Step
from evalaware.models.requests import Completion, Decoding, Request
from evalaware.models.steering import Steering
from evalaware.models.thinking_limit import sampler_for
from evalaware.progress import ACTIVITY

__all__ = ["Completion", "Decoding", "Request", "generate"]


def generate(
    model: Model,
    requests: Sequence[Request],
    decoding: Decoding,
    *,
    before_step: Callable[[Step], None] = lambda _: None,
) -> Iterator[dict[int, Completion]]:
    """Yield completions by request index as they finish."""
    check_lengths(model, (request.prompt for request in requests))
    found = (
        _decode_packed(model, requests, decoding, before_step)
        if model.packed
        else _decode_slowly(model, requests, decoding)
    )
    for finished in found:
        yield {row: _completion(model, tokens, decoding.stop_texts) for row, tokens in finished.items()}


def _decode_packed(
    model: Model, requests: Sequence[Request], decoding: Decoding, before_step: Callable[[Step], None]
) -> Iterator[dict[int, list[int]]]:
    prompts, interventions = [r.prompt for r in requests], [r.intervention for r in requests]
    for rows, prefixes in sharing_prefixes(model, prompts, interventions) if requests else []:
        for finished in _within_memory(model, [requests[row] for row in rows], decoding, prefixes, before_step):
            yield {rows[place]: tokens for place, tokens in finished.items()}


def _within_memory(
    model: Model,
    requests: list[Request],
    decoding: Decoding,
    prefixes: Prefixes | None,
    before_step: Callable[[Step], None],
) -> Iterator[dict[int, list[int]]]:
    """If the GPU runs out of memory, the unfinished rows start again with half as much room."""
    room = Room.of(model, [len(request.prompt) + decoding.max_new_tokens for request in requests], prefixes)
    unfinished = set(range(len(requests)))
    while rows := sorted(unfinished):
        batch = RefillingBatch(model, [requests[r] for r in rows], decoding, prefixes and prefixes.of(rows), room)
        try:
            for finished in batch.run(before_step):
                unfinished -= {rows[place] for place in finished}
                yield {rows[place]: tokens for place, tokens in finished.items()}
        except torch.OutOfMemoryError as error:
            if room.rows == 1:
                raise no_room_for_one() from error
            room = room.halved()
        del batch
        torch.cuda.empty_cache()  # only out here has the exception let go of the batch's tensors


def _decode_slowly(model: Model, requests: Sequence[Request], decoding: Decoding) -> Iterator[dict[int, list[int]]]:
    batches = whole_batches(model, [request.prompt for request in requests], decoding.max_new_tokens)
    for batch, outputs in retry_on_out_of_memory(
        batches, lambda batch: _decode_plainly(model, [requests[row] for row in batch], decoding)
    ):
        ACTIVITY.tokens += sum(map(len, outputs))
        yield dict(zip(batch, outputs, strict=True))


@torch.inference_mode()
def _decode_plainly(model: Model, requests: list[Request], decoding: Decoding) -> list[list[int]]:
    """The fallback: the model's own `generate` and cache, on prompts of one length so that none is padded."""
    prompts = torch.tensor([list(request.prompt) for request in requests], device=model.device)
    rows, length = range(len(requests)), prompts.shape[1]
    interventions = [request.intervention for request in requests]
    sampler = sampler_for(model.tokenizer, decoding, requests)
    steer = Steering(model, interventions, "prompt").of(rows, length)
    steer_generated = Steering(model, interventions, "generated").of(rows)

    def force_choice(_tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        nonlocal steer
        steer = steer_generated  # there are logits, so the prompt has been read
        forced = torch.full_like(logits, -torch.inf)
        forced[list(rows), sampler.choose(logits, rows)] = 0
        return forced

    with editing(model, lambda layer, hidden: steer(layer, hidden)):
        output = model.network.generate(
            input_ids=prompts,
            attention_mask=torch.ones_like(prompts),
            logits_processor=LogitsProcessorList([force_choice]),
            max_new_tokens=decoding.max_new_tokens,
            do_sample=False,
            repetition_penalty=1.0,  # a network that the user loaded keeps its own defaults
            use_cache=True,
            eos_token_id=sorted(model.stop_tokens) or None,
            pad_token_id=min(model.stop_tokens, default=0),
        )
    return output[:, length:].tolist()


def _completion(model: Model, tokens: list[int], stop_texts: Sequence[str]) -> Completion:
    stop = next((index for index, token in enumerate(tokens) if token in model.stop_tokens), None)
    text = model.tokenizer.decode(tokens[:stop]) if stop_texts else ""
    if starts := [text.index(stop_text) for stop_text in stop_texts if stop_text in text]:
        stop = bisect_left(range(len(tokens)), min(starts), key=lambda end: len(model.tokenizer.decode(tokens[:end])))
    return Completion(tokens[:stop], truncated=stop is None)
