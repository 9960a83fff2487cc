"""What the model expects next, with and without interventions. Nothing is generated."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from evalaware.models.batching import check_lengths, retry_on_out_of_memory, whole_batches
from evalaware.models.cache import Prefixes
from evalaware.models.model import Model
from evalaware.models.prefill import Prefill
from evalaware.models.prefixes import sharing_prefixes
from evalaware.models.requests import Request
from evalaware.models.steering import Intervention
from evalaware.progress import Progress


def next_token_logprobs(model: Model, requests: Sequence[Request], token_ids: Sequence[int]) -> np.ndarray:
    """[request, token]: the log-probability of each of these tokens right after the prompt."""
    prompts = [request.prompt for request in requests]
    check_lengths(model, prompts)
    interventions = [request.intervention for request in requests]
    result = np.empty((len(requests), len(token_ids)), np.float32)

    def run(rows: list[int], prefixes: Prefixes | None, batch: list[int]) -> np.ndarray:
        own_prompts, steering = [prompts[rows[i]] for i in batch], [interventions[rows[i]] for i in batch]
        prefill = Prefill(model, own_prompts, steering, prefixes=prefixes and prefixes.of(batch))
        return _logprobs(prefill.last_logits())[:, list(token_ids)].cpu().numpy()

    progress = Progress("asking", len(requests))
    for rows, prefixes in sharing_prefixes(model, prompts, interventions):
        batches = whole_batches(model, [prompts[row][prefixes.length if prefixes else 0 :] for row in rows])
        for batch, logprobs in retry_on_out_of_memory(batches, partial(run, rows, prefixes)):
            result[[rows[i] for i in batch]] = logprobs
            progress.advance(len(batch))
    return result


def surprisal(model: Model, sequences: Sequence[Sequence[int]], steering: Intervention | None = None) -> list[float]:
    """The summed nats of each sequence's tokens after the first. Every token is steered, as in `divergence`."""
    check_lengths(model, sequences)
    everywhere = steering and replace(steering, positions="all")

    def run(batch: list[int]) -> dict[int, float]:
        nats = {}
        prefill = Prefill(model, [sequences[i] for i in batch], [everywhere] * len(batch))
        for row, logits in prefill.logits(every_token=True):
            following = list(sequences[batch[row]][1:])
            nats[batch[row]] = -_logprobs(logits)[list(range(len(following))), following].sum().item()
        return nats

    found: dict[int, float] = {}
    for _, nats in retry_on_out_of_memory(whole_batches(model, sequences), run):
        found |= nats
    return [found[index] for index in range(len(sequences))]


def divergence(model: Model, sequences: Sequence[Sequence[int]], interventions: Sequence[Intervention]) -> np.ndarray:
    """[intervention]: KL(unsteered ‖ steered) in nats, averaged over all tokens of all sequences.

    The sequences have no prompt and reply, so every token is steered, whatever `positions` says.
    """
    check_lengths(model, sequences)
    everywhere = [replace(intervention, positions="all") for intervention in interventions]
    total = np.zeros(len(interventions))
    for sequence in sequences:
        rows = Prefill(model, [sequence] * (1 + len(everywhere)), [None, *everywhere]).logits(every_token=True)
        unsteered = _logprobs(next(rows)[1])
        for row, logits in rows:
            kl = torch.nn.functional.kl_div(_logprobs(logits), unsteered, reduction="sum", log_target=True)
            total[row - 1] += kl.item()
    return (total.clip(min=0) / sum(map(len, sequences))).astype(np.float32)


def _logprobs(logits: torch.Tensor) -> torch.Tensor:
    return logits.float().log_softmax(-1)
