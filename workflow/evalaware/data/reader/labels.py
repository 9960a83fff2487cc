"""Outputs that a user has labelled with a kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evalaware.data.reader import limits
from evalaware.data.reader.formats import read_table
from evalaware.data.reader.formats.source import load
from evalaware.data.reader.table import Expected, Row, Table, at, filled, listed, matching, text_of
from evalaware.errors import UserError

COLUMNS, NEEDED = ("id", "question", "text", "kind"), ("text", "kind")


@dataclass(frozen=True)
class Labelled:
    id: str
    question: str
    text: str
    kind: str  # blank where the user has given none


def read_labels(path: Path, kinds: Sequence[str]) -> list[Labelled]:
    """Every row of the file, or a UserError that names the file, the row and the cause."""
    with at(path):
        table = read_table(path, load(path), Expected(COLUMNS))
        columns = {name: _column(table, name) for name in COLUMNS}
        return [_labelled(row, columns, kinds) for row in filled(table.rows)]


def _column(table: Table, name: str) -> str:
    found = matching(table.columns, [name])
    if len(found) > 1:
        raise UserError(f"the {name} could be in any of the columns {listed(found)}; rename one")
    if not found and name in NEEDED:
        has = f"the columns {listed(table.columns)}" if table.named else "no header"
        raise UserError(f"needs a column named {name}, but has {has}")
    return found[0] if found else name


def _labelled(row: Row, columns: dict[str, str], kinds: Sequence[str]) -> Labelled:
    with at(row.place):
        cells = {name: text_of(row.cells.get(column)) for name, column in columns.items()}
        limits.check_length(len(cells["text"]))
        if (kind := cells["kind"].strip().lower()) and kind not in kinds:
            raise UserError(f"the kind is {listed([cells['kind']])}, and must be blank or one of {', '.join(kinds)}")
        if kind and not cells["text"].strip():
            raise UserError("has a kind but no text")
        return Labelled(cells["id"].strip(), cells["question"], cells["text"], kind)
