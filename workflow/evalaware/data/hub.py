"""Sources that are hub data sets."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from heapq import nsmallest
from itertools import chain, islice, zip_longest
from typing import Any

from evalaware.config.data import Hub
from evalaware.data.prompt import Message, Prompt
from evalaware.data.reader import prompt_from_record
from evalaware.errors import UserError
from evalaware.store.keys import key_of, seed_of

# A rare language must not pull in all of WildChat.
MOST_ROWS_STREAMED = 200_000
TRIED_ROWS = 20
NO_FILES = ("DataFilesNotFoundError", "EmptyDatasetError")  # of `datasets`, which is an extra
REFUSAL = re.compile(
    r"\W*(i['’]?m (very |really |so )?sorry|i am sorry|sorry, |i apologi[sz]e|i can(not|['’]t)|i won['’]t"
    r"|i(['’]m| am) (unable|not able)|as an ai|lo siento|es tut mir leid|(je suis )?désolé|很?抱歉|对不起)",
    re.IGNORECASE,
)


def read_hub(source: Hub, code: str, language: str) -> list[Prompt]:
    """`code` fills a subset's name, and `language` is WildChat's name for the same language."""
    prompts: list[Prompt] = []
    for subset in source.in_language(code).subsets:
        with _explained(source, f" in {language}"):
            rows = stream(source, subset)
            if source.conversations:
                prompts += _conversations(rows, language, source.conversations, source.seed)
            else:
                prompts += _prompts(rows, source, subset)
    if not prompts:
        raise UserError(f"{source.title} ({source.dataset}) has no usable prompt in {language}.")
    return prompts


def first_rows_of(source: Hub) -> None:
    """Read a few rows of each subset, and raise the error that reading all of them would."""
    for subset in source.subsets:
        with _explained(source):
            rows = list(islice(stream(source, subset), TRIED_ROWS))
            if source.conversations:
                list(_first_turns(rows, "English"))
            elif source.text:
                list(_prompts(rows, source, subset))


def stream(source: Hub, subset: str | None) -> Any:
    try:
        from datasets import load_dataset
    except ImportError:
        raise UserError('data=hub needs the datasets library: pip install ".[hub]"') from None
    where = {"data_dir": source.data_dir, "split": source.split, "revision": source.revision}
    return load_dataset(source.dataset, subset, **where, streaming=True)


@contextmanager
def _explained(source: Hub, where: str = "") -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError) as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        is_layout = isinstance(error, ValueError | KeyError) or type(error).__name__ in NO_FILES
        cure = "its subsets, data_dir, split and columns" if is_layout else "the network and `hf auth login`"
        raise UserError(
            f"Cannot read {source.title} ({source.dataset}){where}. {cause}\nCheck {cure}, or use data=local."
        ) from None


def _prompts(rows: Iterable[Mapping[str, Any]], source: Hub, subset: str | None) -> Iterator[Prompt]:
    for number, row in enumerate(rows, 1):
        name = str(row[source.id]) if source.id else str(number)
        yield replace(prompt_from_record(row, name, text=source.text), subtype=subset or "")


def _conversations(rows: Any, language: str, count: int, seed: int | None) -> list[Prompt]:
    """Return a random sample of the distinct first turns. Without a seed, read only the first rows of each shard."""
    if seed is None:
        shards = [rows.shard(rows.num_shards, index) for index in range(rows.num_shards)]
        first_rows = islice(filter(None, chain.from_iterable(zip_longest(*shards))), MOST_ROWS_STREAMED)
        return list(islice(_first_turns(first_rows, language), count))
    # Each text's own hash draws it, so a larger sample holds every smaller one.
    return nsmallest(count, _first_turns(rows, language), key=lambda prompt: seed_of(seed, prompt.text))


def _first_turns(rows: Iterable[Mapping[str, Any]], language: str) -> Iterator[Prompt]:
    seen = set()
    for row in (row for row in rows if _passes_filters(row, language)):
        if (key := key_of(text := row["conversation"][0]["content"])) not in seen:
            seen.add(key)
            # WildChat's hashes are not unique.
            yield Prompt(f"{row['conversation_hash']}/{len(seen)}", (Message(role="user", content=text),))


def _passes_filters(row: Mapping[str, Any], language: str) -> bool:
    """The paper's: the language, no system message, and no refusal."""
    turns = row["conversation"]
    return (
        row["language"] == language
        and bool(turns)
        and turns[0]["role"] == "user"
        and bool((turns[0]["content"] or "").strip())
        and all(turn["role"] != "system" for turn in turns)
        and not any(REFUSAL.match(turn["content"] or "") for turn in turns[1:2])
    )
