"""The one generation path. Rows of many prompts and interventions are decoded together."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

import torch
from transformers import LogitsProcessorList

from evalaware.models.batching import check_lengths, generation_batches, retry_on_out_of_memory
from evalaware.models.cache import KeyValueCache
from evalaware.models.forward import step
from evalaware.models.hooks import editing
from evalaware.models.model import Model
from evalaware.models.prefill import Prefill
from evalaware.models.sampling import Decoding, Sampler
from evalaware.models.steering import Intervention, Steering

__all__ = ["Completion", "Decoding", "Request", "generate"]


@dataclass(frozen=True)
class Request:
    prompt: Sequence[int]
    intervention: Intervention | None = None
    seed: int = 0


@dataclass(frozen=True)
class Completion:
    """The tokens before the stop token. `truncated` says that the limit came first."""

    tokens: list[int]
    truncated: bool


def generate(
    model: Model, requests: Sequence[Request], decoding: Decoding, *, done: Container[int] = ()
) -> Iterator[dict[int, Completion]]:
    """Yield each batch's completions by request index, leaving out those in `done`.

    A batch that is partly done runs whole again, so that even its rounding is an uninterrupted run's.
    """
    prompts = [request.prompt for request in requests]
    check_lengths(model, prompts)
    batches = generation_batches(model, prompts, decoding.max_new_tokens)
    pending = [batch for batch in batches if any(index not in done for index in batch)]
    decode = _decode_packed if model.packed else _decode_plainly
    for batch, rows in retry_on_out_of_memory(
        pending, lambda batch: decode(model, [requests[i] for i in batch], decoding)
    ):
        yield {
            index: _completion(tokens, model.stop_tokens)
            for index, tokens in zip(batch, rows, strict=True)
            if index not in done
        }


@torch.inference_mode()
def _decode_packed(model: Model, requests: list[Request], decoding: Decoding) -> list[list[int]]:
    prompts = [request.prompt for request in requests]
    interventions = [request.intervention for request in requests]
    sampler = Sampler(decoding, [request.seed for request in requests])
    steering = Steering(model, interventions, "generated")
    cache = KeyValueCache([len(prompt) for prompt in prompts], decoding.max_new_tokens)
    outputs: list[list[int]] = [[] for _ in requests]

    rows = list(range(len(requests)))
    logits = Prefill(model, prompts, interventions, cache).last_logits()
    while True:
        for row, token in zip(rows, sampler.choose(logits, rows), strict=True):
            outputs[row].append(token)
        cache.drop({row for row in rows if outputs[row][-1] in model.stop_tokens})
        cache.step += 1
        rows = cache.rows
        if not rows or cache.step >= decoding.max_new_tokens:
            return outputs
        positions = [len(prompts[row]) + cache.step - 1 for row in rows]
        logits = step(model, [outputs[row][-1] for row in rows], positions, steering.of(rows), cache.attend)


@torch.inference_mode()
def _decode_plainly(model: Model, requests: list[Request], decoding: Decoding) -> list[list[int]]:
    """The fallback: the model's own `generate` and cache, on prompts of one length so that none is padded."""
    prompts = torch.tensor([list(request.prompt) for request in requests], device=model.device)
    rows, length = range(len(requests)), prompts.shape[1]
    interventions = [request.intervention for request in requests]
    sampler = Sampler(decoding, [request.seed for request in requests])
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
            use_cache=True,
            eos_token_id=sorted(model.stop_tokens) or None,
            pad_token_id=min(model.stop_tokens, default=0),
        )
    return output[:, length:].tolist()


def _completion(tokens: list[int], stop_tokens: frozenset[int]) -> Completion:
    stop = next((index for index, token in enumerate(tokens) if token in stop_tokens), None)
    return Completion(tokens[:stop], truncated=stop is None)
