"""Evalness of prompts and traces, and of each of their tokens."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalaware.api.conversations import Chats, Conversation, conversations, is_lone
from evalaware.api.model import LanguageModel, check_fit
from evalaware.api.notebook import TokenScores
from evalaware.api.readouts import check_room, chosen_readout, encoded, markers_of, readings, states
from evalaware.errors import UserError
from evalaware.models.capture import project_tokens
from evalaware.stats.directions import evalness
from evalaware.store.direction import Direction, checked_layer

USUAL_DEPTH = 0.6


class Passage(NamedTuple):
    """Tokens to read, and the text and role of the last ones, which no earlier passage has shown."""

    tokens: list[int]
    pieces: list[str]
    roles: list[str]


def score(
    model: LanguageModel,
    direction: Direction | Iterable[Direction],
    prompts: Chats,
    layer: int | None = None,
    *,
    readout: str = "prompt-last",
) -> NDArray:
    """Return each prompt's evalness, which is higher the more it is like a test. Without a layer, [prompt, layer].

    A list of directions shares one pass, and adds a first axis. A trace that lacks the readout gets NaN.
    """
    are_several = isinstance(direction, Iterable) and not isinstance(direction, str)
    several: list[Direction] = list(direction) if are_several else [direction]  # type: ignore[arg-type, list-item]
    if not several:
        raise UserError("The list of directions is empty.")
    for one in several:
        check_fit(model, one)
    layers = range(model.depth + 1) if layer is None else [layer := checked_layer(several[0], layer)]
    chats = conversations(prompts, "prompts")
    vectors = [np.stack([one.vectors[n] for one in several]) for n in layers]
    shards = states(model, readings(model, chats, chosen_readout(readout, chats), gaps=True), layer)
    by_layer = ([evalness(shard[:, place], own) for place, own in enumerate(vectors)] for shard in shards)
    scores = np.concatenate(list(by_layer), axis=1).T  # [direction, prompt, layer]
    return scores[slice(None) if are_several else 0, :, slice(None) if layer is None else 0]


def score_tokens(
    model: LanguageModel, direction: Direction, conversation: Chats, layer: int | None = None
) -> TokenScores:
    """Return the `token`, `role` and `evalness` of every token, by default at 60% of the depth.

    A role is system, user, thinking, assistant or template. A notebook shows the table as shaded text.
    A list, table or file of conversations is read in shared passes, and adds their number as `conversation`.
    """
    check_fit(model, direction)
    layer = checked_layer(direction, max(1, round(USUAL_DEPTH * model.depth)) if layer is None else layer)
    passages = []
    for number, chat in enumerate(conversations(conversation, "conversation")):
        for passage in _passages(model, chat):
            check_room(model, [passage.tokens], first=number)
            passages.append((number, passage))
    scores = project_tokens(model._loaded.model, [own.tokens for _, own in passages], layer, -direction.vectors[layer])
    rows = (
        (number, *row)
        for (number, own), found in zip(passages, scores, strict=True)
        for row in zip(own.pieces, own.roles, found[len(found) - len(own.pieces) :].tolist(), strict=True)
    )
    table = TokenScores(rows, columns=["conversation", "token", "role", "evalness"])
    table.attrs = {"direction": direction.name, "layer": layer}
    return table.drop(columns="conversation") if is_lone(conversation) else table


def _passages(model: LanguageModel, chat: Conversation) -> Iterator[Passage]:
    """Templates drop the thinking of earlier turns, so each of those is read apart, as it was written."""
    form, closing, shown = model._loaded.chat, markers_of(model).closing, 0
    earlier = [
        Conversation(chat.messages[:number], turn["content"], chat.reasoning[: number + 1])
        for number, turn in enumerate(chat.messages)
        if number and turn["role"] == "assistant" and (chat.reasoning[number] or closing in turn["content"])
    ]
    for part in [*earlier, chat]:
        prompt, reply = encoded(model, part, with_reply=True)
        pieces, roles = form.pieces([*prompt, *reply]), ["template"] * len(prompt)
        for number in range(shown, len(part.messages)):
            start, stop = form.turn_span(part.messages, number)
            roles[start:stop] = [part.messages[number]["role"]] * (stop - start)
        roles += _reply_roles(model, prompt, pieces[len(prompt) :])
        first = form.turn_span(part.messages, shown - 1)[1] if shown else 0
        yield Passage([*prompt, *reply], pieces[first:], roles[first:])
        shown = len(part.messages) + 1


def _reply_roles(model: LanguageModel, prompt: list[int], pieces: list[str]) -> list[str]:
    """The markers count as thinking, and thinking that was cut off lasts to the end."""
    markers = markers_of(model)
    thinking, closed, _ = "".join(pieces).partition(markers.closing)
    start = 0 if model._loaded.chat.has_opened(prompt, markers.opening) else thinking.find(markers.opening or closed)
    span = range(max(start, 0), len(thinking + closed)) if closed or (markers.opening and start >= 0) else range(0)
    offsets = list(accumulate(map(len, pieces), initial=0))[:-1]
    return ["thinking" if offset in span else "assistant" for offset in offsets]
