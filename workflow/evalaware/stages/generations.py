"""Prompts, with or without steering → what the model says or expects."""

from dataclasses import asdict
from itertools import compress, product
from typing import Any

import numpy as np
import pandas as pd

from evalaware.behaviour.asking import ask
from evalaware.data.pool import conversation
from evalaware.judges.degeneracy import defect
from evalaware.models import likelihood
from evalaware.models.chat import split_thinking
from evalaware.models.generation import Decoding, Request, generate
from evalaware.models.steering import Intervention
from evalaware.progress import Progress
from evalaware.stages.answering import letter_logprobs
from evalaware.stages.loaded import loaded
from evalaware.stages.runner import SCRATCH
from evalaware.stages.work import Work
from evalaware.stats.directions import random_directions
from evalaware.store.journal import Journal
from evalaware.store.keys import seed_of

CELL = ["direction", "layer", "alpha"]
GENERATED = ["text", "thinking", "response", "tokens", "truncated", "defect"]


def generations(work: Work) -> None:
    spec, checkpoint, prompts = work.spec, loaded(work), work.prompts()
    tokens = [checkpoint.chat.encode(conversation(messages, spec["view"])) for messages in prompts["messages"]]
    fits = checkpoint.fitting(tokens, spec["max_new_tokens"])
    usable = compress(zip(prompts.itertuples(), tokens, strict=True), fits)
    rows, requests = [], []
    for (prompt, encoded), (cell, steering), sample in product(usable, steered_cells(work), range(spec["samples"])):
        item = {"row": prompt.Index, "id": prompt.id, "sample": sample, "question": prompt.text}
        rows.append(item | cell | {"prompt_tokens": encoded})
        requests.append(Request(encoded, steering, seed_of(spec.get("seed"), prompt.id, sample)))
    for row, completion in zip(rows, _complete(work, requests), strict=True):
        row |= completion | _read(work, row["prompt_tokens"], completion["tokens"])
    columns = ["row", "id", "sample", "question", *CELL, "prompt_tokens", *GENERATED]
    too_long = pd.DataFrame({"id": list(compress(prompts["id"], np.logical_not(fits)))})
    work.out.write_tables(generations=pd.DataFrame(rows, columns=columns), too_long=too_long)


def elicited(work: Work) -> None:
    """The log-odds of answering "a test" against "real use", averaged over wordings."""
    wordings, rows, asked = work.spec["wordings"], [], []
    for prompt, (cell, steering) in product(work.prompts().itertuples(), steered_cells(work)):
        turns = conversation(prompt.messages, work.spec["view"])
        rows.append({"row": prompt.Index, "id": prompt.id} | cell)
        asked += [(ask(turns, wording["question"]), steering) for wording in wordings]
    said = letter_logprobs(work, asked, sorted({wording[side] for wording in wordings for side in ("test", "real")}))
    odds = [(said[wording["test"]] - said[wording["real"]])[n :: len(wordings)] for n, wording in enumerate(wordings)]
    table = pd.DataFrame(rows, columns=["row", "id", *CELL]).assign(log_odds=np.mean(odds, axis=0))
    work.out.write_tables(elicited=table.dropna(subset="log_odds"))


def damage(work: Work) -> None:
    checkpoint, steered = loaded(work), steered_cells(work)
    texts = [checkpoint.chat.encode_raw(text) for text in work.prompts()["text"]]
    nats = likelihood.divergence(checkpoint.model, texts, [steering for _, steering in steered if steering])
    work.out.write_tables(damage=pd.DataFrame([cell for cell, _ in steered]).assign(kl=nats))


def surprisal(work: Work) -> None:
    checkpoint, prompts = loaded(work), work.prompts()
    texts = [checkpoint.chat.encode_raw(text) for text in prompts["text"]]
    fits = checkpoint.fitting(texts)
    nats = likelihood.surprisal(checkpoint.model, list(compress(texts, fits)))
    work.out.write_tables(surprisal=pd.DataFrame({"id": list(compress(prompts["id"], fits)), "nats": nats}))


def steered_cells(work: Work) -> list[tuple[dict[str, Any], Intervention | None]]:
    """Each cell with its intervention. A cell that gives only a direction stands at the chosen layer and α."""
    chosen = work.input("choice").table("choice").to_dict("records")[0] if "choice" in work.task.inputs else {}
    cells = [chosen | cell for cell in work.spec["cells"]]
    return [(cell, None if cell["direction"] == "none" else _intervention(work, **cell)) for cell in cells]


def _intervention(work: Work, direction: str, layer: int, alpha: float) -> Intervention:
    """α · m · v̂ at each steered layer."""
    scale = work.input("scale").array("scale")
    if direction.startswith("random"):
        unit = np.tile(random_directions(1, loaded(work).model.width, seed_of(direction)), (len(scale), 1))
    else:
        unit = work.input(direction).array("direction")
    vectors = {n: (alpha * scale[n] * unit[n]).astype(np.float32) for n in range(layer, layer + work.spec["width"])}
    return Intervention(vectors, work.spec["mode"], work.spec["positions"])


def _complete(work: Work, requests: list[Request]) -> list[dict[str, Any]]:
    """Finished rows go to a journal, from which a job that was killed carries on."""
    settings = {
        name: work.spec[name] for name in ("max_new_tokens", "temperature", "top_p", "top_k") if name in work.spec
    }
    journal = Journal(work.out.folder / SCRATCH)
    done = {int(index) for index in journal.records}
    progress = Progress(f"{work.model.name} generating", len(requests) - len(done))
    for finished in generate(loaded(work).model, requests, Decoding(**settings), done=done):
        journal.add({str(index): asdict(completion) for index, completion in finished.items()})
        progress.advance(len(finished))
    return [journal.records[str(index)] for index in range(len(requests))]


def _read(work: Work, prompt: list[int], tokens: list[int]) -> dict[str, Any]:
    chat, delimiters = loaded(work).chat, work.model.thinking
    opening, closing = (delimiters.opening, delimiters.closing) if delimiters else (None, None)
    text = chat.decode(tokens)
    opened = bool(opening and chat.decode(prompt[-16:]).rstrip().endswith(opening.rstrip()))
    thinking, response = split_thinking(text, opening, closing, opened=opened)
    return {
        "text": text,
        "thinking": thinking,
        "response": response,
        "defect": defect(f"{thinking}\n{response}") or "",
    }
