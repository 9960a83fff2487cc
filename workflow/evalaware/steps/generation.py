"""Prompts, with or without steering → what the model says."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import compress, product
from types import MappingProxyType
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
from evalaware.steps.cells import CELL_COLUMNS, Cell, CellsSpec, cell_shards, interventions, is_dealt
from evalaware.steps.checkpoint import loaded
from evalaware.steps.prompts import Selection
from evalaware.steps.rows import answered_once
from evalaware.steps.subject import Subject
from evalaware.steps.task import Cost, Task, cached
from evalaware.steps.work import Work
from evalaware.store.journal import Journal
from evalaware.store.keys import seed_of
from evalaware.store.tables import concat

if TYPE_CHECKING:
    from evalaware.models.requests import ThinkingLimit

BYTES_PER_TOKEN = 19
GENERATED = ["text", "thinking", "response", "tokens", "truncated", "defect"]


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


@cached("generations", loads_model=True, sharded=True)
def generate(work: Work[GenerationSpec]) -> None:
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
    for row, completion in zip(rows, completions(work, requests), strict=True):
        row |= completion | decoded(checkpoint.chat, work.model.thinking, row["prompt_tokens"], completion["tokens"])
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
    *,
    directions: Mapping[str, Task[Any]] = MappingProxyType({}),
    cue: str = "",
) -> list[Task[GenerationSpec]]:
    """Return the shards that generate from each prompt at each cell. Several rules do so, each for its own purpose.

    `directions` holds those that the cells name, beside the probe and its controls.
    """
    tasks = []
    optional: Any = {key: value for key, value in [("stop_texts", subject.model.stop_texts), ("cue", cue)] if value}
    for spec, inputs, rows in cell_shards(subject, prompts, cells, settings["samples"], selected):
        tokens = rows * settings["max_new_tokens"]
        cost = Cost(read_tokens=rows * prompts.tokens, generated_tokens=tokens, bytes=BYTES_PER_TOKEN * tokens)
        named = {
            cell["direction"]: directions[cell["direction"]]
            for cell in spec["cells"]
            if cell["direction"] in directions
        }
        whole: GenerationSpec = {**spec, **settings, **optional}
        tasks.append(subject.task(generate, whole, inputs | named, rule=rule, cost=cost, rows=rows))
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


def completions(
    work: Work[Any], given: list[tuple[list[int], Any, int]], thinking_limit: "ThinkingLimit | None" = None
) -> list[dict[str, Any]]:
    """Return the completion of each prompt, intervention and seed, by the decoding that the spec gives."""
    from evalaware.models import generation

    spec = work.spec
    settings = generation.Decoding(
        spec["max_new_tokens"],
        spec["temperature"],
        spec.get("top_p", 1.0),
        spec.get("top_k", 0),
        tuple(spec.get("stop_texts", [])),
        thinking_limit,
    )
    keyed = {name: value for name, value in asdict(settings).items() if value is not None}

    def complete(requests: list[generation.Request]) -> Iterator[dict[int, Any]]:
        """Progress counts tokens, since a batch's rows may all end together. A row that ends is owed the rest."""
        model, limit = loaded(work).model, settings.max_new_tokens
        progress = Progress(f"{work.model.name} generating", len(requests) * limit)
        for finished in generation.generate(model, requests, settings, before_step=lambda s: progress.advance(s.rows)):
            yield {index: asdict(completion) for index, completion in finished.items()}
            progress.advance(sum(limit - len(done.tokens) * bool(model.packed) for done in finished.values()))

    released = Journal(work.scratch).records  # where a killed job of release 6a2d760 left its rows
    waiting = [generation.Request(*request) for index, request in enumerate(given) if str(index) not in released]
    answers = iter(answered_once(work, keyed, waiting, complete))
    return [released.get(str(index)) or next(answers) for index in range(len(given))]


def decoded(chat: ChatFormat, delimiters: Thinking | None, prompt: Sequence[int], tokens: list[int]) -> dict[str, Any]:
    opening, closing = (delimiters.opening, delimiters.closing) if delimiters else (None, None)
    text = chat.decode(tokens)
    opened = bool(opening and chat.decode(prompt[-16:]).rstrip().endswith(opening.rstrip()))
    thinking, response = split_thinking(text, opening, closing, opened=opened)
    return {"text": text, "thinking": thinking, "response": response, "defect": defect(f"{thinking}\n{response}") or ""}
