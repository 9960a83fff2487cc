"""A source's prompts in one fixed order, from which every study takes a range."""

import json
from collections.abc import Iterable, Sequence

import pandas as pd

from evalaware.data.prompt import Message, Prompt
from evalaware.store.keys import key_of


def as_given(prompts: Iterable[Prompt]) -> pd.DataFrame:
    rows = [(prompt.id, prompt.text, json.dumps(prompt.messages), prompt.response or "") for prompt in prompts]
    return pd.DataFrame(rows, columns=["id", "text", "messages", "response"])


def make_pool(prompts: Iterable[Prompt]) -> pd.DataFrame:
    """Distinct conversations, shuffled by a hash of their ids, so that translations come in the same order."""
    shuffled = as_given(sorted(prompts, key=lambda prompt: key_of(prompt.id)))
    return shuffled.drop_duplicates("messages", ignore_index=True)


def conversation(messages: str, view: str) -> Sequence[Message]:
    """A pool's `messages` cell as the model sees it."""
    turns = json.loads(messages)
    return turns if view == "conversation" else turns[-1:]
