"""The slow and obvious way, which the model layer is tested against: one sequence, no cache, plain hooks."""

import numpy as np
import torch

from evalaware.models.generation import generate
from evalaware.models.requests import Completion


@torch.no_grad()
def plain_pass(model, tokens, intervention=None, prompt_length=None):
    """states[layer, token, width] and logits[token, vocabulary]."""
    split = len(tokens) if prompt_length is None else prompt_length
    states = []

    def visit(hidden):
        layer = len(states)
        if intervention and layer in intervention.vectors:
            where = {"all": slice(None), "prompt": slice(split), "generated": slice(split, None)}
            hidden = hidden.clone()
            steered = hidden[0, where[intervention.positions]]
            vector = torch.tensor(intervention.vectors[layer]).to(hidden)
            if intervention.mode == "add":
                steered += vector
            else:
                steered -= torch.outer(steered @ vector, vector) / (vector @ vector)
        states.append(hidden[0].float().cpu())
        return hidden

    def before(_block, args):
        return (visit(args[0]), *args[1:])

    def after(_block, _args, output):
        return (visit(output[0]), *output[1:]) if isinstance(output, tuple) else visit(output)

    hooks = [model.blocks[0].register_forward_pre_hook(before)]
    hooks += [block.register_forward_hook(after) for block in model.blocks]
    logits = model.network(torch.tensor([tokens], device=model.device), use_cache=False).logits[0]
    for hook in hooks:
        hook.remove()
    return torch.stack(states).numpy(), logits.float().cpu()


def plain_greedy(model, request, limit):
    tokens = []
    while len(tokens) < limit:
        _, logits = plain_pass(model, [*request.prompt, *tokens], request.intervention, len(request.prompt))
        if (token := int(logits[-1].argmax())) in model.stop_tokens:
            return Completion(tokens, truncated=False)
        tokens.append(token)
    return Completion(tokens, truncated=True)


def is_plain_greedy(model, request, tokens):
    """Return whether each token is the likeliest after those before it, which a single pass shows."""
    _, logits = plain_pass(model, [*request.prompt, *tokens[:-1]], request.intervention, len(request.prompt))
    return logits[len(request.prompt) - 1 :].argmax(-1).tolist() == tokens


def completions(model, requests, decoding, **options):
    """What the engine gives, in the order of the requests."""
    found = {index: row for batch in generate(model, requests, decoding, **options) for index, row in batch.items()}
    return [found[index] for index in range(len(requests))]


def random_prompts(*lengths, seed=0, shared=0):
    """Each has its own length, after `shared` tokens that all have."""
    rng = np.random.default_rng(seed)
    prefix = np.random.default_rng([seed, 1]).integers(0, 256, shared).tolist()
    return [prefix + rng.integers(0, 256, length).tolist() for length in lengths]


def random_vector(model, seed=0):
    return np.random.default_rng(seed).standard_normal(model.width).astype(np.float32)
