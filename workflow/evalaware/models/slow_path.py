"""Generation by the model's own `generate` and cache, for a model whose attention we cannot replace."""

from collections.abc import Callable, Sequence

import torch
from transformers import LogitsProcessorList

from evalaware.models.hooks import editing
from evalaware.models.model import Model
from evalaware.models.requests import Request
from evalaware.models.steering import Steering


@torch.inference_mode()
def decode_plainly(
    model: Model, requests: Sequence[Request], steps: int, choose: Callable[[torch.Tensor], torch.Tensor]
) -> None:
    """Give `choose` each step's logits[row, vocabulary], and go on with its tokens until every row has stopped."""
    rows, longest = range(len(requests)), max(len(request.prompt) for request in requests)
    pad, gaps = min(model.stop_tokens, default=0), [longest - len(request.prompt) for request in requests]
    prompts = [[pad] * gap + list(request.prompt) for gap, request in zip(gaps, requests, strict=True)]
    steering = Steering(model, [request.intervention for request in requests])
    steer, steer_generated = steering.of(rows, longest), steering.of(rows, 1, generated=1)

    def force_choice(_tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        nonlocal steer
        steer = steer_generated  # there are logits, so the prompt has been read
        return torch.full_like(logits, -torch.inf).scatter_(1, choose(logits)[:, None], 0)

    with editing(model, lambda layer, hidden: steer(layer, hidden)):
        model.network.generate(
            input_ids=torch.tensor(prompts, device=model.device),
            attention_mask=torch.tensor([[0] * gap + [1] * (longest - gap) for gap in gaps], device=model.device),
            logits_processor=LogitsProcessorList([force_choice]),
            max_new_tokens=steps,
            do_sample=False,
            repetition_penalty=1.0,  # a network that the user loaded keeps its own defaults
            use_cache=True,
            eos_token_id=sorted(model.stop_tokens) or None,
            pad_token_id=pad,
        )
