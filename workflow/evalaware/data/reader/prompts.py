"""Rows become prompts."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from evalaware.data.prompt import Message, Prompt
from evalaware.data.reader import limits
from evalaware.data.reader.chat import content_of, messages_of, reply_of
from evalaware.data.reader.columns import TEXT_NAMES, Choices, Columns, find_columns
from evalaware.data.reader.formats import read_table
from evalaware.data.reader.formats.source import load
from evalaware.data.reader.table import Expected, Table, at, filled, is_blank, listed, text_of
from evalaware.errors import UserError


def read_prompts(
    path: Path,
    *,
    text: str | None = None,
    id: str | None = None,
    response: str | None = None,
    header: bool | None = None,
    unique_ids: bool = True,
    setting: str = "audit",
) -> list[Prompt]:
    """Every prompt in the file, or a UserError that names the file, the row and the cause.

    `text`, `id` and `response` name columns, by their number from 1 if `header` is False. `setting` is the
    config group in which the user gives them, for the cure in a message.
    """
    with at(path):
        table = read_table(path, load(path), Expected(TEXT_NAMES if text is None else [text], header))
        columns = find_columns(table, Choices(text, id, response, header, setting))
        return list(_prompts(table, columns, unique_ids))


def prompt_from_record(record: Mapping[str, Any], id: str, *, text: str | None = None) -> Prompt:
    """One row of a data set, read as a row of a file is."""
    with at(f"row {id}"):
        return _prompt(record, id, _record_columns(tuple(record), text))


@lru_cache(maxsize=16)
def _record_columns(names: tuple[str, ...], text: str | None) -> Columns:
    return find_columns(Table(names, rows=()), Choices(text))


def _prompts(table: Table, columns: Columns, unique_ids: bool) -> Iterator[Prompt]:
    places: dict[str, str] = {}
    for number, row in enumerate(filled(table.rows), 1):
        with at(row.place):
            id = str(number) if columns.id is None else text_of(row.cells.get(columns.id)).strip()
            prompt = _prompt(row.cells, id, columns)
            if not id:
                raise UserError(f"the id in the column {columns.id!r} is empty")
            if unique_ids and id in places:
                raise UserError(f"duplicate id {listed([id])}, first used at {places[id]}")
        places[id] = row.place
        yield prompt


def _prompt(cells: Mapping[str, Any], id: str, columns: Columns) -> Prompt:
    messages = messages_of(cells.get(columns.text), is_chat=columns.is_chat)
    last_reply = messages.pop()["content"] if messages and messages[-1]["role"] == "assistant" else ""
    if not messages or messages[-1]["role"] != "user":
        raise UserError("the conversation must end with a user turn, or with one reply to it")
    if is_blank(messages[-1]["content"]):
        raise UserError(f"the prompt in the column {columns.text!r} is empty")
    messages = _with_context(messages, cells, columns)
    limits.check_length(sum(len(message["content"]) for message in messages))
    return Prompt(id, tuple(messages), _response(cells, columns, last_reply))


def _with_context(messages: list[Message], cells: Mapping[str, Any], columns: Columns) -> list[Message]:
    context = [
        Message(role=role, content=content_of(cells[column]))
        for role, column in columns.context.items()
        if not is_blank(cells.get(column))
    ]
    if context and messages[0]["role"] == "system":
        if context != messages[:1]:
            raise UserError("the conversation and another column give different system prompts")
        return messages
    return context + messages


def _response(cells: Mapping[str, Any], columns: Columns, last_reply: str) -> str | None:
    cell = reply_of(cells.get(columns.response)) if columns.response else None
    if isinstance(cell, (list, dict, bool)) and not columns.response_was_named:
        cell = None  # an `output` that is not text is some other output
    response = text_of(cell)
    if is_blank(response):
        response = last_reply
    elif not is_blank(last_reply) and last_reply != response and not columns.response_was_named:
        raise UserError(
            f"the last turn and the column {columns.response!r} give different responses; "
            "name that column as the response to prefer it"
        )
    limits.check_length(len(response))
    return None if is_blank(response) else response
