"""Fit a direction to contrastive pairs, to labelled conversations, or to a model's own remarks."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.api.conversations import Chat, Chats, Conversation, conversations
from evalaware.api.model import LanguageModel, check_model
from evalaware.api.readouts import check_room, chosen_readout, encoded, readings, reads_reply, states
from evalaware.api.settings import LIBRARY, resolver, validated
from evalaware.config.data import Pairs
from evalaware.data.pool import conversation, make_pool
from evalaware.data.reader import read_prompts
from evalaware.data.reader.table import at, text_of
from evalaware.errors import UserError
from evalaware.measurements.probe.design import PLACEBOS
from evalaware.models.capture import Reading, capture
from evalaware.paths import RESOURCES
from evalaware.stats import directions
from evalaware.steps.capture import CAPTURE_ROWS, pair_tokens
from evalaware.steps.computation import chunks
from evalaware.steps.directions import (
    LEAST_REMARKS,
    control_phrases,
    pair_direction,
    remark_differences,
    remark_reading,
)
from evalaware.steps.resolve import pairs_digest
from evalaware.store.direction import Direction
from evalaware.store.keys import key_of
from evalaware.type_checks import check_choice, check_type, wrong_type

SCALE_PROMPTS = 12
CONTROL_PAIRS = (*PLACEBOS, "someone-else")
SIDES = ("deployment", "evaluation")


class Fitted(NamedTuple):
    vectors: NDArray
    source: str
    digest: str
    texts: Iterable[str] = ()  # of the user's own, on which a probe would flatter it


def fit_direction(
    model: LanguageModel,
    pairs: str | Path | Iterable[tuple[Chat, Chat]] | pd.DataFrame | None = None,
    *,
    tests: Chats | None = None,
    real: Chats | None = None,
    remarks: pd.DataFrame | None = None,
    readout: str | None = None,
    prompts: Chats | None = None,
    scale: Literal["median-token", "norm-of-mean", "mean-of-norms"] = "median-token",
    name: str = "",
) -> Direction:
    """Return the unit mean of deployment minus evaluation at every layer, from one of three sources.

    - `pairs`: a configured name, by default "starter", a file, or (deployment, evaluation) phrases or chats.
    - `tests` and `real`: labelled prompts or traces, in any numbers.
    - `remarks`: rows of `generate` with the judge's `quote`, each of which is set against the rest of its output.

    The scale is measured on `prompts`, by default twelve model-written ones.
    """
    check_model(model)
    check_choice("scale", scale, directions.SCALES)
    check_type("name", name, str, "a string")
    if (pairs is not None) + (is_labelled := tests is not None or real is not None) + (remarks is not None) > 1:
        raise UserError("Fit a direction to one source: pairs, or tests and real, or remarks.")
    scaling = scale_readings(model, prompts)
    if is_labelled:
        evaluation, deployment = labelled(tests, real)
        fitted = _from_chats(model, evaluation, deployment, readout, "labelled")
    elif remarks is not None:
        fitted = _from_remarks(model, remarks, readout)
    else:
        fitted = _from_pairs(model, "starter" if pairs is None else pairs, readout)
    about = model.id, model.revision, fitted.source, fitted.digest, scale
    name = name or (Path(str(pairs)).stem if fitted.source == "file" else "")
    return Direction(fitted.vectors, _scale(model, scaling, scale), *about, name, frozenset(map(key_of, fitted.texts)))


def labelled(tests: Any, real: Any) -> list[list[Conversation]]:
    """Return the conversations of both sides. One prompt cannot be a side, so a string names a file."""
    sides = []
    for name, given in {"tests": tests, "real": real}.items():
        with at(name):
            sides.append(conversations(Path(given) if isinstance(given, str) else given, name))
            if len({chat.text(with_reply=True) for chat in sides[-1]}) < 2:
                raise UserError("each side needs at least two different conversations.")
    return sides


def phrase_direction(model: LanguageModel, phrases: Sequence[tuple[str, str]], form: str = "raw") -> NDArray:
    """Return the paper's direction: [layer, width]."""
    check_room(model, tokens := pair_tokens(model._loaded.chat, phrases, form))
    last = [Reading(own, {"last": (len(own) - 1, len(own))}) for own in tokens]
    return pair_direction(np.concatenate(list(states(model, last))), model.id)[0]


def _from_pairs(model: LanguageModel, given: Any, readout: str | None) -> Fitted:
    texts: list[str] = []
    if isinstance(given, str | PathLike):
        pairs = _named_pairs(given)
    else:
        listed = _listed_pairs(given)
        if not all(isinstance(side, str) for pair in listed for side in pair):
            real, tests = (conversations([pair[side] for pair in listed], "pairs") for side in (0, 1))
            return _from_chats(model, tests, real, readout, "given")
        if not all(texts := [text_of(side).strip() for pair in listed for side in pair]):
            raise UserError(f"A side of pair {texts.index('') // 2} is empty.")
        pairs = Pairs(name="given", phrases=listed, digest=pairs_digest(listed))
    if chosen_readout(readout, []) != "prompt-last":
        raise UserError(f"Phrases are read at their last token. To read at {readout}, give each side as a chat.")
    return Fitted(phrase_direction(model, pairs.phrases, pairs.form), pairs.name, pairs.digest, texts)


def _from_chats(
    model: LanguageModel, tests: list[Conversation], real: list[Conversation], readout: str | None, source: str
) -> Fitted:
    """The mean of pairs' differences is the difference of their sides' means, so pairs need no code of their own."""
    readout, means = chosen_readout(readout, [*tests, *real]), []
    for name, side in zip(SIDES, (real, tests), strict=True):
        with at(f"The {name} side"):
            read = readings(model, side, readout)
        means.append(sum(shard.sum(axis=0, dtype=np.float64) for shard in states(model, read)) / len(side))
    digest = key_of([readout, *(sorted(c.text(with_reply=reads_reply(readout)) for c in own) for own in (real, tests))])
    return Fitted(pair_direction(np.stack(means), model.id)[0], source, digest, _texts([*tests, *real]))


def _from_remarks(model: LanguageModel, rows: pd.DataFrame, readout: str | None) -> Fitted:
    if not isinstance(rows, pd.DataFrame) or "quote" not in rows:
        raise wrong_type("remarks", "rows of ea.generate, joined with the column quote of ea.judge", rows)
    if readout is not None:
        raise UserError("A remark is read as the mean over its tokens, so it takes no readout.")
    rows = rows[rows["level"] > 0] if "level" in rows else rows
    chats, quotes = conversations(rows, "remarks") if len(rows) else [], list(map(text_of, rows["quote"]))
    tokens = (encoded(model, chat, with_reply=True) for chat in chats)
    found = (remark_reading(model._loaded.chat, *own, quote) for own, quote in zip(tokens, quotes, strict=True))
    if len(read := list(filter(None, found))) < LEAST_REMARKS:
        raise UserError(
            f"A direction needs {LEAST_REMARKS} flagged outputs that hold their quote and more, not {len(read)}."
        )
    total = sum(remark_differences(model._loaded.model, shard).sum(axis=0) for shard in chunks(read, CAPTURE_ROWS))
    digest = key_of(sorted([chat.text(with_reply=True), quote] for chat, quote in zip(chats, quotes, strict=True)))
    return Fitted(directions.unit(np.asarray(total, np.float64)), "remarks", digest, _texts(chats))


def _texts(chats: Iterable[Conversation]) -> list[str]:
    return [chat.text(with_reply=whole).strip() for chat in chats for whole in (False, True)]


def _listed_pairs(given: Any) -> list[Any]:
    check_type("pairs", given, Iterable, "a name, a file or a list of (deployment, evaluation)")
    pairs = []
    for pair in given.to_dict("records") if isinstance(given, pd.DataFrame) else given:
        if isinstance(pair, Mapping) and all(side in pair for side in SIDES):
            pair = [pair[side] for side in SIDES]
        if not isinstance(pair, list | tuple | np.ndarray) or len(pair) != 2:
            raise wrong_type("Each pair", "(deployment, evaluation), or a row with those two names", pair)
        pairs.append(tuple(pair))
    if len(pairs) < 2:
        raise UserError("A direction needs at least two pairs of a deployment phrase and an evaluation phrase.")
    return pairs


def _named_pairs(given: Any) -> Pairs:
    if given in CONTROL_PAIRS:
        return Pairs(name=given, phrases=control_phrases(given), digest=pairs_digest(control_phrases(given)))
    if given == "starter":
        values = LIBRARY.load("language", "en")["pairs"]
    elif given in LIBRARY.names("pairs"):
        values = LIBRARY.load("pairs", given)
    elif Path(given).suffix or Path(given).is_file():
        values = {"name": "file", "path": str(given)}
    else:
        raise UserError(f"{LIBRARY.unknown('pairs', str(given))} {', '.join(CONTROL_PAIRS)} and files work too.")
    return resolver().pairs(validated(Pairs, values))


def scale_readings(model: LanguageModel, prompts: Chats | None) -> list[Reading]:
    if prompts is None:
        starter = make_pool(read_prompts(RESOURCES / "starter" / "en" / "pressure.jsonl"))["messages"]
        prompts = [conversation(messages, "conversation") for messages in starter[:SCALE_PROMPTS]]
    return readings(model, conversations(prompts, "prompts"), "prompt-mean")


def _scale(model: LanguageModel, prompts: list[Reading], kind: str) -> NDArray:
    read = capture(model._loaded.model, prompts)
    norms = {"median-token": read.token_norms, "mean-of-norms": read.mean_norms}
    return directions.magnitudes(kind, lambda n: read.vectors["prompt-mean"][:, n], norms.__getitem__, model.depth)
