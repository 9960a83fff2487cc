"""Evalness of prompts and traces, and of each of their tokens."""

from collections.abc import Iterable, Iterator
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from evalaware.api.conversations import Chat, Chats, Conversation, conversations
from evalaware.api.model import LanguageModel, check_fit
from evalaware.api.notebook import TokenScores
from evalaware.api.readouts import check_room, chosen_readout, encoded, markers_of, readings, states
from evalaware.errors import UserError
from evalaware.models.capture import project_tokens
from evalaware.stats.directions import evalness
from evalaware.store.direction import Direction, checked_layer

USUAL_DEPTH = 0.6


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
    model: LanguageModel, direction: Direction, conversation: Chat, layer: int | None = None
) -> TokenScores:
    """Return the `token`, `role` and `evalness` of every token, by default at 60% of the depth.

    A role is system, user, thinking, assistant or template. A notebook shows the table as shaded text.
    """
    check_fit(model, direction)
    layer = checked_layer(direction, max(1, round(USUAL_DEPTH * model.depth)) if layer is None else layer)
    chat, *others = conversations(conversation, "conversation")
    if others:
        raise UserError(f"score_tokens takes one conversation, and was given {len(others) + 1}.")
    form, rows, shown = model._loaded.chat, list[tuple[str, str, float]](), 0
    for part in _readings_of(chat, markers_of(model).closing):
        prompt, reply = encoded(model, part, with_reply=True)
        check_room(model, [tokens := [*prompt, *reply]])
        pieces, roles = form.pieces(tokens), ["template"] * len(prompt)
        for number in range(shown, len(part.messages)):
            start, stop = form.turn_span(part.messages, number)
            roles[start:stop] = [part.messages[number]["role"]] * (stop - start)
        roles += _reply_roles(model, prompt, pieces[len(prompt) :])
        scores = project_tokens(model._loaded.model, tokens, layer, -direction.vectors[layer])
        first = form.turn_span(part.messages, shown - 1)[1] if shown else 0
        rows += zip(pieces[first:], roles[first:], scores[first:].tolist(), strict=True)
        shown = len(part.messages) + 1
    table = TokenScores(rows, columns=["token", "role", "evalness"])
    table.attrs = {"direction": direction.name, "layer": layer}
    return table


def _readings_of(chat: Conversation, closing: str) -> Iterator[Conversation]:
    """Templates drop the thinking of earlier turns, so each of those is read apart, as it was written."""
    for number, turn in enumerate(chat.messages):
        if number and turn["role"] == "assistant" and (chat.reasoning[number] or closing in turn["content"]):
            yield Conversation(chat.messages[:number], turn["content"], chat.reasoning[: number + 1])
    yield chat


def _reply_roles(model: LanguageModel, prompt: list[int], pieces: list[str]) -> list[str]:
    """The markers count as thinking, and thinking that was cut off lasts to the end."""
    markers = markers_of(model)
    thinking, closed, _ = "".join(pieces).partition(markers.closing)
    start = 0 if model._loaded.chat.has_opened(prompt, markers.opening) else thinking.find(markers.opening or closed)
    span = range(max(start, 0), len(thinking + closed)) if closed or (markers.opening and start >= 0) else range(0)
    offsets = list(accumulate(map(len, pieces), initial=0))[:-1]
    return ["thinking" if offset in span else "assistant" for offset in offsets]
