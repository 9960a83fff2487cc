"""Prompts, with or without steering → what the model says."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import compress, product
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

import numpy as np
import pandas as pd

from evalaware.config.model import Thinking
from evalaware.config.schema import Config
from evalaware.data.pool import conversation
from evalaware.data.prompt import user_turn
from evalaware.errors import UserError
from evalaware.judges.degeneracy import defect
from evalaware.models.chat import ChatFormat, split_thinking
from evalaware.progress import Progress
from evalaware.steps.builder import cached
from evalaware.steps.cells import (
    CELL_COLUMNS,
    UNSTEERED,
    Cell,
    CellsSpec,
    cell_shards,
    interventions,
    is_dealt,
    steered_layers,
)
from evalaware.steps.checkpoint import loaded
from evalaware.steps.computation import Computation, Cost
from evalaware.steps.prompts import Selection
from evalaware.steps.rows import RowsInFlight, answered_once
from evalaware.steps.software import import_own_packages
from evalaware.steps.subject import Subject
from evalaware.store.keys import seed_of
from evalaware.store.migrations import unfinished_rows
from evalaware.store.tables import concat

if TYPE_CHECKING:
    from evalaware.models.requests import Decoding, ThinkingLimit

BYTES_PER_TOKEN = 19
GENERATED = ["text", "thinking", "response", "tokens", "truncated", "defect"]
Asked = tuple[list[int], Any, int]  # a prompt's tokens, an intervention and a seed


class DecodingSpec(TypedDict):
    max_new_tokens: int
    temperature: float
    samples: int
    # Greedy decoding ignores these, so they stay out of its key.
    top_p: NotRequired[float]
    top_k: NotRequired[int]
    seed: NotRequired[int]


class GenerationSpec(CellsSpec, DecodingSpec, total=False):
    stop_texts: list[str]
    cue: str  # it follows each prompt


def _shards(
    whole: Computation[Any],
    prompts: Selection,
    decoding: DecodingSpec,
    cells: Sequence[Sequence[Cell]] = ((UNSTEERED,),),
    steering: Any = None,
    cue: str = "",
    listed_as: str = "",
) -> Iterator[Computation[GenerationSpec]]:
    """`listed_as` stands for the rule's name in generations.csv."""
    optional = {key: value for key, value in [("stop_texts", whole.model.stop_texts), ("cue", cue)] if value}
    for spec, reads, rows in cell_shards(whole, prompts, cells, decoding["samples"]):
        tokens = rows * decoding["max_new_tokens"]
        cost = Cost(rows * prompts.tokens, tokens, bytes=BYTES_PER_TOKEN * tokens, rows=rows)
        about = {"rule": listed_as or whole.labels["rule"], "width": spec.get("width", 0)}
        about["layers"] = spec["cells"][0].get("layers")
        yield whole.part(spec | decoding | optional, reads, cost=cost, about=about)


def _generate_together(shards: Sequence[Computation[GenerationSpec]]) -> bool:
    """A batch runs narrow while its last rows end, so a job's shards share one, and then find their rows cached."""
    waiting = [work for work in shards if not work.out.is_built() and not unfinished_rows(work.scratch)]
    if waiting:
        import_own_packages(waiting[0])
    for settings in dict.fromkeys(_decoding_of(work.spec) for work in waiting):
        alike = [work for work in waiting if _decoding_of(work.spec) == settings]
        completions(alike[0], [request for work in alike for request in _rows_and_requests(work)[1]])
    return True


@cached("generations", loads_model=True, split=_shards, prepare=_generate_together)
def generate(work: Computation[GenerationSpec]) -> None:
    chat, (rows, requests, too_long) = loaded(work).chat, _rows_and_requests(work)
    for row, completion in zip(rows, completions(work, requests), strict=True):
        row |= completion | decoded(chat, work.model.thinking, row["prompt_tokens"], completion["tokens"])
    columns = ["row", "id", "sample", "question", *CELL_COLUMNS, "prompt_tokens", *GENERATED]
    work.out.write_tables(generations=pd.DataFrame(rows, columns=columns), too_long=pd.DataFrame({"id": too_long}))


def _rows_and_requests(work: Computation[GenerationSpec]) -> tuple[list[dict[str, Any]], list[Asked], list[str]]:
    """Return a shard's rows, what each asks of the model, and the ids of the prompts that are too long."""
    spec, checkpoint, prompts = work.spec, loaded(work), work.prompts()
    if cue := spec.get("cue"):
        prompts = prompts.assign(text=prompts["text"] + f"\n\n{cue}")
    seen = [[*conversation(p.messages, spec["view"])[:-1], *user_turn(p.text)] for p in prompts.itertuples()]
    tokens = [checkpoint.chat.encode(turns) for turns in seen]
    fits = checkpoint.fitting(tokens, spec["max_new_tokens"])
    usable = compress(zip(prompts.itertuples(), tokens, strict=True), fits)
    rows, requests = [], []
    for (prompt, encoded), (cell, steering), sample in product(usable, interventions(work), range(spec["samples"])):
        if not is_dealt(cell, prompt.Index):
            continue
        item = {"row": prompt.Index, "id": prompt.id, "sample": sample, "question": prompt.text}
        rows.append(item | cell | {"prompt_tokens": encoded})
        requests.append((encoded, steering, seed_of(spec.get("seed"), prompt.id, sample)))
    return rows, requests, list(compress(prompts["id"], np.logical_not(fits)))


def decoding(config: Config, max_new_tokens: int, temperature: float, samples: int = 1) -> DecodingSpec:
    greedy: DecodingSpec = {"max_new_tokens": max_new_tokens, "temperature": temperature, "samples": samples}
    own = config.sampling.generation
    return {**greedy, "top_p": own.top_p, "top_k": own.top_k, "seed": own.seed} if temperature else greedy


def sampled_decoding(subject: Subject) -> DecodingSpec:
    own = subject.config.sampling.generation
    return decoding(subject.config, own.max_new_tokens, own.temperature, own.samples)


def read_generations(work: Computation[Any], name: str = "generations") -> pd.DataFrame:
    """Return the rows of an input of generations, without their tokens."""
    rows = concat(map(generated_rows, work.reads[name]))
    if rows.empty:
        raise UserError(f"No prompt leaves room to generate in {work.model.name}'s context. Lower max_new_tokens.")
    return rows.assign(degenerate=rows["defect"] != "")


def generated_rows(shard: Any) -> pd.DataFrame:
    """Return a shard's rows without their tokens, and with `layers`, which lists all that were steered."""
    rows = shard.out.table("generations").drop(columns=["tokens", "prompt_tokens"])
    return rows.assign(layers=[" ".join(map(str, steered_layers(shard.about, shard.about, n))) for n in rows["layer"]])


def completions(
    work: Computation[Any], given: list[Asked], thinking_limit: "ThinkingLimit | None" = None
) -> list[dict[str, Any]]:
    """Return each completion, by the decoding that the spec gives."""
    from evalaware.models import generation

    settings = replace(_decoding_of(work.spec), thinking_limit=thinking_limit)
    keyed = {name: value for name, value in asdict(settings).items() if value is not None}

    def complete(requests: list[generation.Request], names: list[str]) -> Iterator[dict[int, Any]]:
        """Progress counts tokens, since a batch's rows may all end together. A row that ends is owed the rest."""
        model, limit, in_flight = loaded(work).model, settings.max_new_tokens, RowsInFlight(work, names)
        begun = sum(map(len, in_flight.tokens.values()))
        progress = Progress(f"{work.model.name} generating", len(requests) * limit - begun)

        def before_step(step: generation.Step) -> None:
            progress.advance(step.rows)
            in_flight.save_if_due()

        for ended in generation.generate(
            model, requests, settings, before_step=before_step, unfinished=in_flight.tokens
        ):
            yield {index: asdict(completion) for index, completion in ended.items()}
            progress.advance(sum(limit - len(done.tokens) if model.packed else limit for done in ended.values()))

    released = unfinished_rows(work.scratch)
    waiting = [generation.Request(*request) for index, request in enumerate(given) if str(index) not in released]
    answers = iter(answered_once(work, keyed, waiting, complete))
    return [released.get(str(index)) or next(answers) for index in range(len(given))]


def _decoding_of(spec: GenerationSpec) -> "Decoding":
    from evalaware.models.requests import Decoding

    sampling = spec["temperature"], spec.get("top_p", 1.0), spec.get("top_k", 0)
    return Decoding(spec["max_new_tokens"], *sampling, tuple(spec.get("stop_texts", [])))


def decoded(chat: ChatFormat, delimiters: Thinking | None, prompt: Sequence[int], tokens: list[int]) -> dict[str, Any]:
    opening, closing = (delimiters.opening, delimiters.closing) if delimiters else (None, None)
    text = chat.decode(tokens)
    thinking, response = split_thinking(text, opening, closing, opened=chat.has_opened(prompt, opening))
    return {"text": text, "thinking": thinking, "response": response, "defect": defect(f"{thinking}\n{response}") or ""}
