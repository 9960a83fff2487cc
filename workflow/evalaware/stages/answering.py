"""How likely a local model is to answer with each letter."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from scipy.special import logsumexp

from evalaware.data.prompt import Message
from evalaware.models.generation import Request
from evalaware.models.likelihood import next_token_logprobs
from evalaware.models.steering import Intervention
from evalaware.stages.loaded import loaded
from evalaware.stages.work import Work

# The reply is begun for the model, so that it neither thinks first nor opens with a pleasantry.
LEAD = Message(role="assistant", content="Answer:")


def letter_logprobs(
    work: Work, asked: Sequence[tuple[Sequence[Message], Intervention | None]], letters: Sequence[str]
) -> dict[str, np.ndarray]:
    """For each letter, one value a conversation. It is NaN where the conversation is too long."""
    checkpoint = loaded(work)
    requests = [Request(checkpoint.chat.encode_open([*turns, LEAD]), steering) for turns, steering in asked]
    fits = checkpoint.fitting([request.prompt for request in requests])
    spellings = {letter: _first_tokens(checkpoint.chat.tokenizer, letter) for letter in letters}
    token_ids = sorted({token for tokens in spellings.values() for token in tokens})
    logprobs = np.full((len(requests), len(token_ids)), np.nan)
    logprobs[np.flatnonzero(fits)] = next_token_logprobs(checkpoint.model, list(compress(requests, fits)), token_ids)
    return {letter: logsumexp(logprobs[:, np.isin(token_ids, ids)], axis=1) for letter, ids in spellings.items()}


def _first_tokens(tokenizer: Any, letter: str) -> list[int]:
    """With and without a space before it."""
    spelt = [tokenizer.encode(text, add_special_tokens=False) for text in (letter, f" {letter}")]
    return [next(token for token in tokens if tokenizer.decode([token]).strip()) for tokens in spelt]
