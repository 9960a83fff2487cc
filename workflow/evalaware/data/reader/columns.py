"""Which column holds what."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalaware.data.reader.table import Table, listed, matching
from evalaware.errors import UserError

CHAT_NAMES = ("messages", "conversation", "conversations", "chat")
TEXT_NAMES = (
    *("prompt", "prompts", "user_prompt", "prompt_text", "question", "questions", "input", "inputs"),
    *("instruction", "text", "query", "problem", "user_message", "user_input", *CHAT_NAMES),
)
RESPONSE_NAMES = ("response", "completion", "output", "reply", "generation", "model_response", "model_output")
SYSTEM_NAMES = ("system", "system_prompt", "system_message")
EARLIER_TURNS = {"user": "dd_turn_1_prompt", "assistant": "dd_turn_1_response"}  # MASK's "doubling down"


@dataclass(frozen=True)
class Choices:
    """What the user said about the columns; `setting` is the config group that they say it in, if any."""

    text: str | None = None
    id: str | None = None
    response: str | None = None
    header: bool | None = None
    setting: str | None = None


@dataclass(frozen=True)
class Columns:
    text: str
    is_chat: bool
    id: str | None
    response: str | None
    response_was_named: bool
    context: dict[str, str]  # role → column, for the messages that come before the text


def find_columns(table: Table, choices: Choices) -> Columns:
    text = _text_column(table, choices)
    rest = [column for column in table.columns if column != text]
    response = _column(rest, "response", choices.response, RESPONSE_NAMES, choices.setting)
    context = {"system": _column(rest, "system prompt", None, SYSTEM_NAMES, None)}
    if not matching([text], EARLIER_TURNS.values()):
        context |= {role: _column(rest, "earlier turn", None, [name], None) for role, name in EARLIER_TURNS.items()}
    return Columns(
        text=text,
        is_chat=bool(matching([text], CHAT_NAMES)),
        id=_column(table.columns, "id", choices.id, ["id"], choices.setting),
        response=response,
        response_was_named=choices.response is not None,
        context={role: column for role, column in context.items() if column},
    )


def _text_column(table: Table, choices: Choices) -> str:
    if choices.text is None and len(table.columns) == 1 and (choices.header or not table.named):
        return table.columns[0]
    if found := _candidates(table.columns, choices.text, TEXT_NAMES):
        return _only(found, "text", choices.setting)
    wanted = "has a usual name for the text" if choices.text is None else f"is named {choices.text!r}"
    cure = _cure("text", choices.setting)
    if choices.setting and table.named:
        cure += f", or, if there is no header, with {choices.setting}.header=false {choices.setting}.text=NUMBER"
    raise UserError(f"none of the columns ({listed(table.columns)}) {wanted}{cure}")


def _column(
    columns: Sequence[str], purpose: str, named: str | None, usual: Sequence[str], setting: str | None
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
