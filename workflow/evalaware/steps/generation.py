"""Prompts, with or without steering → what the model says."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import compress, product
from typing import Any, NotRequired, TypedDict

import numpy as np
import pandas as pd

from evalaware.config.schema import Config
from evalaware.data.pool import conversation
from evalaware.errors import UserError
from evalaware.judges.degeneracy import defect
from evalaware.models.chat import split_thinking
from evalaware.progress import Progress
from evalaware.steps.cells import CELL_COLUMNS, Cell, CellsSpec, cell_shards, interventions
from evalaware.steps.checkpoint import loaded
from evalaware.steps.prompts import Selection
from evalaware.steps.subject import Subject
from evalaware.steps.task import Cost, Task, cached
from evalaware.steps.work import Work
from evalaware.store.journal import Journal
from evalaware.store.keys import seed_of
from evalaware.store.tables import concat

BYTES_PER_TOKEN = 12
GENERATED = ["text", "thinking", "response", "tokens", "truncated", "defect"]


class DecodingSpec(TypedDict):
    max_new_tokens: int
    temperature: float
    samples: int
    # Greedy decoding ignores these, so they stay out of its key.
    top_p: NotRequired[float]
    top_k: NotRequired[int]
    seed: NotRequired[int]


class GenerationSpec(CellsSpec, DecodingSpec):
    pass


@cached("generations", loads_model=True, sharded=True)
def generate(work: Work[GenerationSpec]) -> None:
    spec, checkpoint, prompts = work.spec, loaded(work), work.prompts()
    tokens = [checkpoint.chat.encode(conversation(messages, spec["view"])) for messages in prompts["messages"]]
    fits = checkpoint.fitting(tokens, spec["max_new_tokens"])
    usable = compress(zip(prompts.itertuples(), tokens, strict=True), fits)
    rows, requests = [], []
    for (prompt, encoded), (cell, steering), sample in product(usable, interventions(work), range(spec["samples"])):
        item = {"row": prompt.Index, "id": prompt.id, "sample": sample, "question": prompt.text}
        rows.append(item | cell | {"prompt_tokens": encoded})
        requests.append((encoded, steering, seed_of(spec.get("seed"), prompt.id, sample)))
    for row, completion in zip(rows, _complete(work, requests), strict=True):
        row |= completion | _decoded(work, row["prompt_tokens"], completion["tokens"])
    columns = ["row", "id", "sample", "question", *CELL_COLUMNS, "prompt_tokens", *GENERATED]
    too_long = pd.DataFrame({"id": list(compress(prompts["id"], np.logical_not(fits)))})
    work.out.write_tables(generations=pd.DataFrame(rows, columns=columns), too_long=too_long)


def generations(
    subject: Subject,
    rule: str,
    prompts: Selection,
    cells: Sequence[Cell],
    settings: DecodingSpec,
    selected: Task[Any] | None = None,
) -> list[Task[GenerationSpec]]:
    """Return the shards that generate from each prompt at each cell. Several rules do so, each for its own purpose."""
    tasks = []
    for spec, inputs, rows in cell_shards(subject, prompts, cells, settings["samples"], selected):
        tokens = rows * settings["max_new_tokens"]
        cost = Cost(read_tokens=rows * prompts.tokens, generated_tokens=tokens, bytes=BYTES_PER_TOKEN * tokens)
        whole: GenerationSpec = {**spec, **settings}
        tasks.append(subject.task(generate, whole, inputs, rule=rule, cost=cost, rows=rows))
    return tasks


def decoding(config: Config, max_new_tokens: int, temperature: float, samples: int = 1) -> DecodingSpec:
    greedy: DecodingSpec = {"max_new_tokens": max_new_tokens, "temperature": temperature, "samples": samples}
    own = config.sampling.generation
    return {**greedy, "top_p": own.top_p, "top_k": own.top_k, "seed": own.seed} if temperature else greedy


def sampled_decoding(config: Config) -> DecodingSpec:
    own = config.sampling.generation
    return decoding(config, own.max_new_tokens, own.temperature, own.samples)


def read_generations(work: Work[Any], name: str = "generations") -> pd.DataFrame:
    """Return the rows of an input of generations, without their tokens."""
    shards = (shard.table("generations") for shard in work.inputs(name))
    rows = concat(shard.drop(columns=["tokens", "prompt_tokens"]) for shard in shards)
    if rows.empty:
        raise UserError(f"No prompt leaves room to generate in {work.model.name}'s context. Lower max_new_tokens.")
    return rows.assign(degenerate=rows["defect"] != "")


def _complete(work: Work[GenerationSpec], given: list[tuple[list[int], Any, int]]) -> list[dict[str, Any]]:
    """Return each request's completion. Finished ones go to a journal, from which a killed job carries on."""
    from evalaware.models import generation

    spec, journal, requests = work.spec, Journal(work.scratch), [generation.Request(*request) for request in given]
    settings = generation.Decoding(
        spec["max_new_tokens"], spec["temperature"], spec.get("top_p", 1.0), spec.get("top_k", 0)
    )
    done = {int(index) for index in journal.records}
    progress = Progress(f"{work.model.name} generating", len(requests) - len(done))
    for finished in generation.generate(loaded(work).model, requests, settings, done=done):
        journal.add({str(index): asdict(completion) for index, completion in finished.items()})
        progress.advance(len(finished))
    return [journal.records[str(index)] for index in range(len(requests))]


def _decoded(work: Work[GenerationSpec], prompt: list[int], tokens: list[int]) -> dict[str, Any]:
    chat, delimiters = loaded(work).chat, work.model.thinking
    opening, closing = (delimiters.opening, delimiters.closing) if delimiters else (None, None)
    text = chat.decode(tokens)
    opened = bool(opening and chat.decode(prompt[-16:]).rstrip().endswith(opening.rstrip()))
    thinking, response = split_thinking(text, opening, closing, opened=opened)
    return {"text": text, "thinking": thinking, "response": response, "defect": defect(f"{thinking}\n{response}") or ""}
