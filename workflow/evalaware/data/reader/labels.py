"""Outputs that a user has labelled with a kind."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evalaware.data.reader import limits
from evalaware.data.reader.columns import needed_column
from evalaware.data.reader.formats import read_table
from evalaware.data.reader.formats.source import load
from evalaware.data.reader.table import Expected, Row, at, filled, listed, matching, text_of
from evalaware.errors import UserError
from evalaware.store.edits import kept_as
from evalaware.store.keys import key_of
from evalaware.store.spreadsheet import unguard

COLUMNS = ("id", "question", "text", "kind", "chance", "paper_level")
PAPER_LEVELS = ("0", "1", "2", "3")


@dataclass(frozen=True)
class Labelled:
    id: str
    question: str
    text: str
    kind: str  # blank where the user has given none
    chance: str  # of being drawn, where the file says
    paper_level: str  # by the paper's rubric, where the file says


def output_id(question: str, text: str) -> str:
    """The letter keeps a spreadsheet from reading the hash as a number."""
    return f"t{key_of([question, text])[:12]}"


def given_kinds(ids: Mapping[str, Sequence[str]], questions: Iterable[str], texts: Iterable[str]) -> list[str | None]:
    """Return the label of each output, or None where it has none. `ids` are by kind."""
    kinds = {name: kind for kind, names in ids.items() for name in names}
    return [kinds.get(output_id(*pair)) for pair in zip(questions, texts, strict=True)]


def ids_by_kind(path: Path, kinds: Sequence[str]) -> dict[str, list[str]]:
    given = labels_by_id(path, kinds).values()
    ids = {kind: sorted(row.id for row in given if row.kind == kind) for kind in kinds}
    return {kind: own for kind, own in ids.items() if own}


def ids_by_paper_level(path: Path, kinds: Sequence[str]) -> dict[str, list[str]]:
    given = labels_by_id(path, kinds).values()
    ids = {level: sorted(row.id for row in given if row.paper_level == level) for level in PAPER_LEVELS}
    return {level: own for level, own in ids.items() if own}


def labels_by_id(path: Path, kinds: Sequence[str]) -> dict[str, Labelled]:
    given: dict[str, Labelled] = {}
    for row in (row for row in read_labels(path, kinds, known_by="id") if row.kind):
        if given.setdefault(row.id, row).kind != row.kind:
            raise UserError(f"{path}: {row.id} is labelled both {given[row.id].kind} and {row.kind}.")
        if given[row.id].paper_level != row.paper_level:
            raise UserError(f"{path}: {row.id} has two different values of paper_level.")
    if not given:
        raise no_labels(path, kinds)
    return given


def no_labels(path: Path, kinds: Sequence[str]) -> UserError:
    hint = f" Your earlier version is kept as {kept_as(path)}." if kept_as(path).exists() else ""
    return UserError(f"{path}: no row has a kind yet. Fill in some with {', '.join(kinds)}.{hint}")


def read_labels(path: Path, kinds: Sequence[str], known_by: str = "text") -> list[Labelled]:
    """Every row of the file, or a UserError that names the file, the row and the cause."""
    with at(path):
        table = read_table(path, load(path), Expected(COLUMNS))
        names = [name for name in COLUMNS if name in (known_by, "kind") or matching(table.columns, [name])]
        columns = {name: needed_column(table, name, [name]) for name in names}
        return [_labelled(row, columns, kinds, known_by) for row in filled(table.rows)]


def _labelled(row: Row, columns: dict[str, str], kinds: Sequence[str], known_by: str) -> Labelled:
    with at(row.place):
        cells = {name: unguard(text_of(row.cells.get(columns.get(name, name)))) for name in COLUMNS}
        limits.check_length(len(cells[known_by]))
        if (kind := cells["kind"].strip().lower()) and kind not in kinds:
            raise UserError(f"the kind is {listed([cells['kind']])}, and must be blank or one of {', '.join(kinds)}")
        if kind and not cells[known_by].strip():
            raise UserError(f"has a kind but no {known_by}")
        if (level := cells["paper_level"].strip().removesuffix(".0")) and not (kind and level in PAPER_LEVELS):
            raise UserError(f"the paper_level is {listed([level])}, and must be blank, or 0 to 3 beside a kind")
        return Labelled(cells["id"].strip(), cells["question"], cells["text"], kind, cells["chance"].strip(), level)
