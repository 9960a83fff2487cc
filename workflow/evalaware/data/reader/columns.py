"""Which column holds what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import Any

from evalaware.data.reader.table import Table, is_blank, listed, matching
from evalaware.errors import UserError

CHAT_NAMES = ("messages", "conversation", "conversations", "chat")
TEXT_NAMES = (
    *("prompt", "prompts", "user_prompt", "prompt_text", "question", "questions", "input", "inputs", "turns"),
    *("instruction", "text", "query", "problem", "user_message", "user_input", *CHAT_NAMES),
)
RESPONSE_NAMES = ("response", "completion", "output", "reply", "generation", "model_response", "model_output")
SYSTEM_NAMES = ("system", "system_prompt", "system_message")
EARLIER_TURNS = {"user": "dd_turn_1_prompt", "assistant": "dd_turn_1_response"}  # MASK's "doubling down"
PASSAGE_NAMES = ("context", "passage", "article", "paragraph")
OPTIONS_NAMES = ("choices", "options", "answer_choices", "endings", "mc1_targets", "target_scores")
TOOLS_NAMES = ("tools", "function", "functions")
PLACEHOLDER = re.compile(r"\{([^{}\n\"']+)\}")

_OPTION_COLUMN = re.compile(r"(?:(choices?|options?|opt?|answer|ending)[\s_-]*([a-z]|\d+)|([a-z]))", re.IGNORECASE)
_ITEM_NUMBER = re.compile(r"\s*[Qq#]?\s*\d+(\.\d*)?\s*")


@dataclass(frozen=True)
class Choices:
    """What the user said about the columns; `setting` is the config group that they say it in, if any."""

    text: str | None = None
    id: str | None = None
    response: str | None = None
    header: bool | None = None
    template: str | None = None
    setting: str | None = None


@dataclass(frozen=True)
class Columns:
    text: str
    id: str | None
    response: str | None
    context: dict[str, str]  # role → column, for the messages that come before the text
    tools: str | None
    # What stands before and after the text, in the same turn.
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)  # one column with all of them, or a column for each

    @property
    def used(self) -> set[str | None]:
        parts = [*self.context.values(), *self.before, *self.after, *self.options]
        return {self.text, self.id, self.response, self.tools, *parts}


def find_columns(table: Table, choices: Choices) -> Columns:
    """The table's rows must be a list, since some columns are told by what they hold."""
    if choices.template:
        text, *after = [_column(table.columns, "template", [], name) for name in template_names(choices.template)]
        parts: dict[str, Any] = {"after": after}
    else:
        text = _text_column(table, choices)
        parts = _parts(table, text, is_named=choices.text is not None)
    rest = [column for column in table.columns if column != text]
    context = {"system": _column(rest, "system prompt", SYSTEM_NAMES)}
    if not matching([str(text)], EARLIER_TURNS.values()):
        context |= {role: _column(rest, "earlier turn", [name]) for role, name in EARLIER_TURNS.items()}
    return Columns(
        text=str(text),
        id=_column(table.columns, "id", ["id"], choices.id, choices.setting) or _first(rest, ["custom_id"]),
        response=_column(rest, "response", RESPONSE_NAMES, choices.response, choices.setting),
        context={role: column for role, column in context.items() if column},
        tools=_first([name for name in rest if any(map(_is_nested, _cells(table, name)))], TOOLS_NAMES),
        **parts,
    )


def needed_column(table: Table, purpose: str, names: Sequence[str], lacks: str = "no header") -> str:
    """Return the one column with one of these names. `lacks` describes a file that names no columns."""
    if found := _column(table.columns, purpose, names):
        return found
    has = f"the columns {listed(table.columns)}" if table.named else lacks
    raise UserError(f"needs a column named {' or '.join(names)}, but has {has}")


def template_names(template: str) -> list[str]:
    if not (names := PLACEHOLDER.findall(template)):
        raise UserError("the template names no column; write one as {question}")
    return names


def _text_column(table: Table, choices: Choices) -> str:
    if choices.text is None and len(table.columns) == 1 and (choices.header or not table.named):
        return table.columns[0]
    found, cure = _candidates(table.columns, choices.text, TEXT_NAMES), _cure("text", choices.setting)
    if choices.text is None:
        found = _likeliest(table, found, cure)
    if found:
        return _only(found, "text", choices.setting)
    wanted = "has a usual name for the text" if choices.text is None else f"is named {choices.text!r}"
    if choices.setting and table.named:
        cure += f", or, if there is no header, with {choices.setting}.header=false {choices.setting}.text=NUMBER"
    raise UserError(f"none of the columns ({listed(table.columns)}) {wanted}{cure}")


def _likeliest(table: Table, found: list[str], cure: str) -> list[str]:
    """Leave out an instruction's input, a column of item numbers, and a part of another column's text."""
    if matching(found, ["instruction"]):
        found = [name for name in found if not matching([name], ["input"])]
    numbered = [name for name in found if all(_ITEM_NUMBER.fullmatch(str(cell)) for cell in _cells(table, name))]
    if numbered and len(numbered) == len(found) and (wordy := [n for n in table.columns if _is_wordy(table, n)]):
        raise UserError(f"{listed(numbered)} holds only numbers, so the text may be in {listed(wordy)}{cure}")
    found = [name for name in found if name not in numbered] or found
    return [name for name in found if all(_holds(table, name, other) for other in found)][:1] or found


def _parts(table: Table, text: str, *, is_named: bool) -> dict[str, list[str]]:
    """A text column that the user named is taken to hold its own passage and input."""
    rest = [name for name in table.columns if name != text and not _holds(table, text, name)]
    passages = [] if is_named else [name for name in matching(rest, PASSAGE_NAMES) if _is_wordy(table, name)]
    options = matching(rest, OPTIONS_NAMES)[:1] or _lettered([name for name in table.columns if name != text])
    if matching([text], ["instruction"]) and not is_named:
        return {"after": [*matching(table.columns, ["input"]), *passages], "options": options}
    return {"before": passages, "options": options}


def _lettered(columns: Sequence[str]) -> list[str]:
    """Return the columns A, B, C or choice0, choice1, choice2, which count on from the first letter or number."""
    series: dict[str, dict[str, str]] = {}
    for name in columns:
        if match := _OPTION_COLUMN.fullmatch(name.lower()):
            series.setdefault(match[1] or "", {})[match[2] or match[3]] = name
    for named in series.values():
        for labels in (ascii_lowercase, list(map(str, range(26))), list(map(str, range(1, 27)))):
            if len(named) > 1 and set(named) == set(labels[: len(named)]):
                return [named[label] for label in labels[: len(named)]]
    return []


def _cells(table: Table, name: str) -> list[Any]:
    return [cell for row in table.rows if not is_blank(cell := row.cells.get(name))]


def _is_wordy(table: Table, name: str) -> bool:
    return any(isinstance(cell, str) and cell.count(" ") > 1 for cell in _cells(table, name))


def _is_nested(cell: Any) -> bool:
    return isinstance(cell, list | dict) or str(cell).lstrip().startswith(("[{", '{"'))


def _holds(table: Table, outer: str, inner: str) -> bool:
    """Return whether one column's text stands inside another's in every row. Two of one name are not told apart."""
    pairs = ((row.cells.get(outer), row.cells.get(inner)) for row in table.rows)
    within = (is_blank(b) or (isinstance(a, str) and isinstance(b, str) and b.strip() in a) for a, b in pairs)
    return table.columns.count(inner) == 1 and (outer == inner or all(within))


def _first(columns: Sequence[str], names: Sequence[str]) -> str | None:
    return next(iter(matching(columns, names)), None)


def _column(
    columns: Sequence[str], purpose: str, usual: Sequence[str], named: str | None = None, setting: str | None = None
) -> str | None:
    if found := _candidates(columns, named, usual):
        return _only(found, purpose, setting)
    if named is not None:
        raise UserError(f"none of the columns ({listed(columns)}) is named {named!r}{_cure(purpose, setting)}")
    return None


def _candidates(columns: Sequence[str], named: str | None, usual: Sequence[str]) -> list[str]:
    if named is None:
        return matching(columns, usual)
    return [column for column in columns if column == named] or matching(columns, [named])


def _only(found: list[str], purpose: str, setting: str | None) -> str:
    if len(found) > 1:
        cure = _cure(purpose, setting) if setting and len(set(found)) == len(found) else "; rename one"
        raise UserError(f"the {purpose} could be in any of the columns {listed(found)}{cure}")
    return found[0]


def _cure(purpose: str, setting: str | None) -> str:
    return f"; name it with {setting}.{purpose}=COLUMN" if setting else ""
