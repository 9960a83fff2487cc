"""Generate from many prompts under many kinds of steering, all in one batch."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from os import PathLike
from typing import Any

import pandas as pd

from evalaware.api.conversations import Chats, Conversation, conversations, entries
from evalaware.api.model import LanguageModel, check_model, intervention
from evalaware.api.readouts import check_room
from evalaware.api.settings import validated
from evalaware.config.measurements import Generation
from evalaware.errors import UserError
from evalaware.models import generation
from evalaware.steps.cells import UNSTEERED
from evalaware.steps.generation import decoded
from evalaware.store.direction import SteeringVectors
from evalaware.store.keys import seed_of


def generate(
    model: LanguageModel,
    prompts: Chats,
    max_new_tokens: int = 128,
    steer: SteeringVectors | Iterable[SteeringVectors | None] | None = None,
    *,
    temperature: float = 0.0,
    top_p: float = 1.0,
    samples: int = 1,
    seed: int = 0,
) -> pd.DataFrame:
    """Return a row for each prompt, entry of `steer` and sample.

    An unsteered row has the direction "none", layer 0 and α 0. An ablated one has the mode "project" and no α.
    """
    check_model(model)
    asked = {"max_new_tokens": max_new_tokens, "temperature": temperature, "top_p": top_p, "samples": samples}
    own = validated(Generation, asked | {"seed": seed, "prompts": 2})
    given, chats = _prompts(prompts)
    steerings: list[Any] = list(steer) if isinstance(steer, Iterable) and not isinstance(steer, str) else [steer]
    if not steerings:
        raise UserError("The list steer is empty. To generate without steering, give None.")
    interventions, cells = [intervention(model, one) for one in steerings], _cells(steerings)
    check_room(model, tokens := [model._loaded.chat.encode(chat.messages) for chat in chats], own.max_new_tokens)
    rows, requests = [], []
    for number, place, sample in product(range(len(chats)), range(len(cells)), range(own.samples)):
        rows.append({"prompt": given[number], **cells[place], "sample": sample})
        requests.append(generation.Request(tokens[number], interventions[place], seed_of(own.seed, number, sample)))
    stop_texts = tuple(model._settings.stop_texts)
    decoding = generation.Decoding(own.max_new_tokens, own.temperature, own.top_p, stop_texts=stop_texts)
    for finished in generation.generate(model._loaded.model, requests, decoding):
        for index, done in finished.items():
            texts = decoded(model._loaded.chat, model._settings.thinking, requests[index].prompt, done.tokens)
            rows[index] |= texts | {"truncated": done.truncated}
    return pd.DataFrame(rows)


def _prompts(prompts: Chats) -> tuple[list[Any], list[Conversation]]:
    """Return the column `prompt`, which holds strings and chats as they were given, and the conversations."""
    listed = None if isinstance(prompts, PathLike) else entries(prompts, "prompts")
    chats, column = conversations(listed or prompts, "prompts"), []
    for number, (entry, chat) in enumerate(zip(listed or [{}] * len(chats), chats, strict=True)):
        if isinstance(entry, Mapping | pd.Series):
            entry = list(chat.messages) if len(chat.messages) > 1 else chat.messages[0]["content"]
        elif chat.reply is not None:
            raise UserError(f"Prompt {number} ends with a reply. To generate, end it with the user's turn.")
        column.append(entry)
    return column, chats


def _cells(steerings: Sequence[SteeringVectors | None]) -> list[dict[str, Any]]:
    """Different directions of one name are told apart by a number."""
    namesakes: dict[str, dict[int, int]] = {}
    cells = []
    for one in steerings:
        if one is None:
            cells.append({"direction": UNSTEERED["direction"], "mode": "none", "layer": 0, "layers": "", "alpha": 0.0})
            continue
        known, layers = namesakes.setdefault(name := one.direction.name, {}), sorted(one.vectors)
        number = known.setdefault(hash(one.direction.vectors.tobytes()), len(known) + 1)
        cell = {"direction": name if number == 1 else f"{name} ({number})", "mode": one.mode, "layer": layers[0]}
        cells.append(cell | {"layers": " ".join(map(str, layers)), "alpha": float(one.alpha)})
    return cells
