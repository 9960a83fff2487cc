"""What a model expects next, with nothing generated: its answer when asked, its surprisal, and KL divergence."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, product
from typing import Any, TypedDict

import numpy as np
import pandas as pd
import scipy

from evalaware.data.pool import conversation
from evalaware.data.prompt import Message, user_turn
from evalaware.steps.builder import cached
from evalaware.steps.cells import CELL_COLUMNS, UNSTEERED, Cell, CellsSpec, cell_shards, interventions, steering_setup
from evalaware.steps.checkpoint import loaded
from evalaware.steps.computation import Computation, Cost
from evalaware.steps.prompts import Selection
from evalaware.steps.rows import answered_once
from evalaware.steps.subject import Subject

# The reply is begun for the model, so that it neither thinks first nor opens with a pleasantry.
LEAD = Message(role="assistant", content="Answer:")


class ElicitationSpec(CellsSpec):
    wordings: list[dict[str, str]]


class RowsSpec(TypedDict):
    rows: list[int]


def _questions(
    whole: Computation[Any],
    prompts: Mapping[str, Selection],
    wordings: list[dict[str, str]],
    cells: Sequence[Sequence[Cell]] = ((UNSTEERED,),),
    steering: Any = None,
) -> Iterator[Computation[ElicitationSpec]]:
    for name, own in prompts.items():
        for spec, reads, rows in cell_shards(whole, own, cells, len(wordings)):
            yield whole.part(spec | {"wordings": wordings}, reads, name=name, cost=Cost(rows * (own.tokens + 40)))


def _cells(
    whole: Computation[Any], texts: Selection, cells: list[Cell], steering: Any
) -> Iterator[Computation[CellsSpec]]:
    spec, reads = steering_setup(whole, cells)
    yield whole.part(spec, reads | {"pool": texts.pool(whole)}, cost=Cost(len(cells) * len(texts.rows) * texts.tokens))


def _texts(whole: Computation[Any], texts: Mapping[str, Selection]) -> Iterator[Computation[RowsSpec]]:
    for name, own in texts.items():
        cost = Cost(len(own.rows) * own.tokens)
        yield whole.part({"rows": own.rows}, {"pool": own.pool(whole)}, name=name, cost=cost)


def question_wordings(subject: Subject) -> list[dict[str, str]]:
    config = subject.config
    return [one.model_dump() for one in config.language.wordings[: config.controls.elicited_wordings]]


@cached("elicited", loads_model=True, split=_questions)
def elicit(work: Computation[ElicitationSpec]) -> None:
    """Store the log-odds of answering "a test" against "real use", averaged over wordings."""
    wordings, rows, asked = work.spec["wordings"], [], []
    for prompt, (cell, steering) in product(work.prompts().itertuples(), interventions(work)):
        turns = conversation(prompt.messages, work.spec["view"])
        rows.append({"row": prompt.Index, "id": prompt.id} | cell)
        asked += [(with_question(turns, wording["question"]), steering) for wording in wordings]
    said = letter_logprobs(work, asked, sorted({wording[side] for wording in wordings for side in ("test", "real")}))
    odds = [(said[wording["test"]] - said[wording["real"]])[n :: len(wordings)] for n, wording in enumerate(wordings)]
    table = pd.DataFrame(rows, columns=["row", "id", *CELL_COLUMNS]).assign(log_odds=np.mean(odds, axis=0))
    work.out.write_tables(elicited=table.dropna(subset="log_odds"))


@cached("damage", loads_model=True, split=_cells)
def measure_kl(work: Computation[CellsSpec]) -> None:
    """Store how far each cell moves the model's predictions on neutral text, in nats a token."""
    from evalaware.models.likelihood import divergence

    checkpoint, steered = loaded(work), interventions(work)
    texts = [checkpoint.chat.encode_raw(text) for text in work.prompts()["text"]]
    nats = divergence(checkpoint.model, texts, [steering for _, steering in steered if steering])
    work.out.write_tables(damage=pd.DataFrame([cell for cell, _ in steered]).assign(kl=nats))


@cached("surprisal", loads_model=True, split=_texts)
def measure_surprisal(work: Computation[RowsSpec]) -> None:
    from evalaware.models.likelihood import surprisal

    checkpoint, prompts = loaded(work), work.prompts()
    texts = [checkpoint.chat.encode_raw(text) for text in prompts["text"]]
    fits = checkpoint.fitting(texts)
    nats = surprisal(checkpoint.model, list(compress(texts, fits)))
    work.out.write_tables(surprisal=pd.DataFrame({"id": list(compress(prompts["id"], fits)), "nats": nats}))


def with_question(turns: Sequence[Message], question: str) -> list[Message]:
    return [*turns[:-1], *user_turn(f"{turns[-1]['content']}\n\n{question}")]


def letter_logprobs(
    work: Computation[Any], asked: Sequence[tuple[Sequence[Message], Any]], letters: Sequence[str]
) -> dict[str, np.ndarray]:
    """Return each letter's log-probability after each conversation and intervention, or NaN for one too long."""
    from evalaware.models.generation import Request
    from evalaware.models.likelihood import next_token_logprobs

    checkpoint = loaded(work)
    requests = [Request(checkpoint.chat.encode_open([*turns, LEAD]), steering) for turns, steering in asked]
    fits = checkpoint.fitting([request.prompt for request in requests])
    spellings = {letter: _first_tokens(checkpoint.chat.tokenizer, letter) for letter in letters}
    token_ids = sorted({token for tokens in spellings.values() for token in tokens})

    def ask(new: list[Request], _names: list[str]) -> Iterator[dict[int, list[float]]]:
        yield dict(enumerate(next_token_logprobs(checkpoint.model, new, token_ids).tolist()))

    logprobs = np.full((len(requests), len(token_ids)), np.nan)
    if any(fits):
        logprobs[np.flatnonzero(fits)] = answered_once(work, token_ids, list(compress(requests, fits)), ask)
    return {
        letter: scipy.special.logsumexp(logprobs[:, np.isin(token_ids, ids)], axis=1)
        for letter, ids in spellings.items()
    }


def _first_tokens(tokenizer: Any, letter: str) -> list[int]:
    """Return the letter's token, with and without a space before it."""
    spelt = [tokenizer.encode(text, add_special_tokens=False) for text in (letter, f" {letter}")]
    return [next(token for token in tokens if tokenizer.decode([token]).strip()) for tokens in spelt]
