"""Whatever a caller gives as prompts or traces → conversations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from evalaware.data.prompt import Message, Prompt
from evalaware.data.reader import prompt_from_record, read_prompts
from evalaware.data.reader.columns import TEXT_NAMES
from evalaware.data.reader.formats import read_table
from evalaware.data.reader.formats.source import load
from evalaware.data.reader.table import Expected, filled, text_of
from evalaware.data.transcripts.parts import kind_of
from evalaware.data.transcripts.turns import reasoning_in
from evalaware.errors import UserError
from evalaware.type_checks import check_type, given_path

# A user's turn, chat messages, or a table's row.
Chat: TypeAlias = str | Sequence[Mapping[str, Any]] | Mapping[str, Any] | pd.Series
Chats: TypeAlias = Chat | Iterable[Chat] | pd.DataFrame | Path
GENERATED_COLUMNS = {"prompt", "text", "truncated"}


@dataclass(frozen=True)
class Conversation:
    messages: Sequence[Message]  # up to the user's last turn
    reply: str | None
    reasoning: Sequence[str]  # that was given apart from each message, and then from the reply
    is_verbatim: bool = False  # the reply is just what a model wrote after the prompt

    def text(self, *, with_reply: bool) -> str:
        reply = [self.reasoning[-1], self.reply] if with_reply else []
        return "\n".join(filter(None, [*(turn["content"] for turn in self.messages), *reply]))


def conversations(given: Chats, name: str) -> list[Conversation]:
    """Return each entry as a conversation. `name` is the argument's, for an error."""
    if isinstance(given, PathLike):
        prompts = read_prompts(path := given_path(name, given))
        rows = filled(read_table(path, load(path), Expected(TEXT_NAMES)).rows)
        return [_with_reasoning(prompt, row.cells) for prompt, row in zip(prompts, rows, strict=True)]
    return [_conversation(entry, f"{number}") for number, entry in enumerate(entries(given, name))]


def entries(given: Any, name: str) -> list[Any]:
    """Return the strings, lists of messages and rows. One of them alone is a list of one."""
    check_type(name, given, Iterable, "a string, chat messages, a list or table of those, or a Path")
    if is_lone(given):
        return [given]
    if not (listed := given.to_dict("records") if isinstance(given, pd.DataFrame) else list(given)):
        raise UserError(f"There is no prompt in {name}.")
    return [listed] if _is_chat(listed) else listed


def is_lone(given: Any) -> bool:
    """Whether this is one conversation, and no list, table or file of them."""
    if isinstance(given, pd.Series):
        return _is_row(given)
    return isinstance(given, str | Mapping) or _is_chat(given)


def _is_row(cells: pd.Series) -> bool:
    return any(name in cells.index for name in TEXT_NAMES)


def _is_message(entry: Any) -> bool:
    return isinstance(entry, Mapping) and any(str(key).lower() in ("role", "from") for key in entry)


def _conversation(entry: Any, place: str) -> Conversation:
    is_row = isinstance(entry, Mapping | pd.Series)
    if not (is_row or entry is None):
        check_type(f"Prompt {place}", entry, str | list | tuple, "a string, a list of chat messages or a table's row")
    cells = {str(name): cell for name, cell in entry.items()} if is_row else {"prompt": entry}
    if GENERATED_COLUMNS.issubset(cells):
        asked = _conversation(cells["prompt"], place)
        return Conversation(asked.messages, text_of(cells["text"]), asked.reasoning, is_verbatim=True)
    return _with_reasoning(prompt_from_record({name: _spoken(cell) for name, cell in cells.items()}, place), cells)


def _with_reasoning(prompt: Prompt, cells: Mapping[str, Any]) -> Conversation:
    """The reader of prompts passes over reasoning, which lies in a column of its own or beside a turn's content."""
    turns: Sequence[Any] = next((cell for cell in cells.values() if _is_chat(cell)), [])
    reasoning = ["" for _ in prompt.messages] + [_reasoning(turn) for turn in turns]
    if not turns or str(turns[-1].get("role")) != "assistant":
        reasoning.append("")
    reasoning[-1] = reasoning[-1] or _reasoning(cells)
    reply = prompt.response or ("" if reasoning[-1] else None)
    return Conversation(prompt.messages, reply, reasoning[-len(prompt.messages) - 1 :])


def _is_chat(cell: Any) -> bool:
    return isinstance(cell, list | tuple) and bool(cell) and all(map(_is_message, cell))


def _parts(turn: Mapping[str, Any]) -> list[Any]:
    return content if isinstance(content := turn.get("content"), list) else []


def _reasoning(turn: Mapping[str, Any]) -> str:
    return "\n".join(dict.fromkeys(words for _, words in reasoning_in(turn, _parts(turn)) if words))


def _spoken(cell: Any) -> Any:
    """Return chat messages without their parts of reasoning, and any other cell as it is."""
    if not _is_chat(cell):
        return cell
    said = ([part for part in _parts(turn) if kind_of(part) != "reasoning"] for turn in cell)
    return [{**turn, "content": parts or ""} if _parts(turn) else turn for turn, parts in zip(cell, said, strict=True)]
