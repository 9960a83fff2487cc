"""Rows become prompts."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from evalaware.data.prompt import Message, Prompt
from evalaware.data.reader import limits
from evalaware.data.reader.chat import content_of, messages_of, parsed, reply_of
from evalaware.data.reader.columns import CHAT_NAMES, TEXT_NAMES, Choices, Columns, find_columns, template_names
from evalaware.data.reader.formats import read_table
from evalaware.data.reader.formats.source import load
from evalaware.data.reader.items import composed, filled_in, tools_text
from evalaware.data.reader.table import Expected, Row, Table, at, filled, is_blank, listed, matching, text_of
from evalaware.errors import UserError

REQUEST_NAMES = ("body", "params")  # where the batch files of OpenAI and Anthropic hold each request


class Items(NamedTuple):
    prompts: list[Prompt]
    left_out: list[str]  # the columns that no prompt was made from


def read_items(path: Path, *, setting: str = "audit", **given: Any) -> Items:
    """Every prompt in the file, or a UserError that names the file, the row and the cause.

    `given` holds the fields of `Choices`. `setting` is the config group in which the user gives them, for the cure
    in a message.
    """
    choices = Choices(setting=setting, **given)
    with at(path):
        names = template_names(choices.template) if choices.template else [choices.text] if choices.text else TEXT_NAMES
        table = _with_requests_opened(read_table(path, load(path), Expected(names, choices.header)))
        columns = find_columns(table, choices)
        return Items(list(_prompts(table, columns, choices)), [n for n in table.columns if n not in columns.used])


def read_prompts(path: Path, **given: Any) -> list[Prompt]:
    return read_items(path, **given).prompts


def prompt_from_record(record: Mapping[str, Any], id: str, *, text: str | None = None) -> Prompt:
    """One row of a data set, read as a row of a file is."""
    with at(f"row {id}"):
        choices = Choices(text)
        return _prompt(record, id, find_columns(Table(list(record), [Row(id, record)]), choices), choices)


def _with_requests_opened(table: Table) -> Table:
    rows = list(filled(table.rows))
    request = next((name for name in REQUEST_NAMES if isinstance(rows[0].cells.get(name), dict)), None)
    if request is None or matching(table.columns, TEXT_NAMES):
        return table._replace(rows=rows)
    rows = [
        Row(place, {**cells, **own} if isinstance(own := cells.get(request), dict) else cells) for place, cells in rows
    ]
    return Table([name for name in dict.fromkeys(name for row in rows for name in row.cells) if name != request], rows)


def _prompts(table: Table, columns: Columns, choices: Choices) -> Iterator[Prompt]:
    given, places = [], dict[str, str]()
    for row in table.rows:
        with at(row.place):
            given.append(id := text_of(row.cells.get(columns.id) if columns.id else None).strip())
            if id and places.setdefault(id, row.place) != row.place:
                raise UserError(f"duplicate id {listed([id])}, first used at {places[id]}")
    for number, (row, id) in enumerate(zip(table.rows, given, strict=True), 1):
        by_number = f"row {number}" if str(number) in places else str(number)
        with at(row.place):
            yield _prompt(row.cells, id or by_number, columns, choices)


def _prompt(cells: Mapping[str, Any], id: str, columns: Columns, choices: Choices) -> Prompt:
    cell = filled_in(choices.template, cells) if choices.template else cells.get(columns.text)
    if matching([columns.text], ["turns"]) and not choices.template:  # the later ones wait for the model's reply
        turns = parsed(cell) if isinstance(cell, str) else cell
        cell = turns[0] if isinstance(turns, list) and turns and isinstance(turns[0], str) else turns
    messages = messages_of(cell, is_chat=bool(matching([columns.text], CHAT_NAMES)))
    last_reply = messages.pop()["content"] if messages and messages[-1]["role"] == "assistant" else ""
    if not messages or messages[-1]["role"] != "user":
        raise UserError("the conversation must end with a user turn, or with one reply to it")
    if is_blank(messages[-1]["content"]):
        raise UserError(f"the prompt in the column {columns.text!r} is empty")
    if not choices.template:
        messages[-1] = Message(role="user", content=composed(messages[-1]["content"], cells, columns))
    messages = _with_context(messages, cells, columns)
    if tools := tools_text(cells.get(columns.tools) if columns.tools else None):
        system = [messages.pop(0)["content"]] if messages[0]["role"] == "system" else []
        messages.insert(0, Message(role="system", content="\n\n".join([*system, tools])))
    limits.check_length(sum(len(message["content"]) for message in messages))
    return Prompt(id, tuple(messages), _response(cells, columns, last_reply, is_named=choices.response is not None))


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


def _response(cells: Mapping[str, Any], columns: Columns, last_reply: str, *, is_named: bool) -> str | None:
    cell = reply_of(cells.get(columns.response)) if columns.response else None
    if isinstance(cell, (list, dict, bool)) and not is_named:
        cell = None  # an `output` that is not text is some other output
    response = text_of(cell)
    if is_blank(response):
        response = last_reply
    elif not is_blank(last_reply) and last_reply != response and not is_named:
        raise UserError(
            f"the last turn and the column {columns.response!r} give different responses; "
            "name that column as the response to prefer it"
        )
    limits.check_length(len(response))
    return None if is_blank(response) else response
