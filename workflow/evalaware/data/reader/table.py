"""The shape that every format is read into, and how its columns and cells are taken."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from evalaware.data.reader import limits
from evalaware.errors import UserError

_LONGEST_NAME = 1_000  # the search for a header passes over whole prompts too
_SEPARATORS = re.compile(r"[\s_\-\u200b\ufeff]+")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Row(NamedTuple):
    place: str  # where a person finds it: "line 7", "row 7" or "item 7"
    cells: Mapping[str, Any]


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Iterable[Row]
    named: bool = True  # False where the file names no columns, so that they are numbered from 1


@dataclass(frozen=True)
class Expected:
    """How to tell a header from a title or data: it holds one of `names`, unless `header` settles it."""

    names: Collection[str]
    header: bool | None = None

    def found_in(self, cells: Iterable[Any]) -> bool:
        return bool(matching([cell for cell in cells if isinstance(cell, str)], self.names))


@dataclass(frozen=True)
class Unreadable:
    """A cell that is an error only if its column is used."""

    cause: str


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put the file or row in front of any complaint from inside."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{place}: {error}") from None


def matching(columns: Iterable[str], names: Iterable[str]) -> list[str]:
    """The columns that bear one of the names; `User Prompt`, `userPrompt` and `user_prompt` are one name."""
    wanted = {_plain(name) for name in names}
    return [column for column in columns if len(column) <= _LONGEST_NAME and _plain(column) in wanted]


def listed(values: Sequence[Any]) -> str:
    """The values, short enough for a message."""
    shown = [repr(value if len(value) <= 40 else value[:40] + "…") for value in map(str, values[:15])]
    return ", ".join(shown) + (", …" if len(values) > len(shown) else "")


def is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell or cell.isspace()
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def text_of(cell: Any) -> str:
    """The cell's text, unchanged but for its line ends."""
    if isinstance(cell, str):
        if not cell.isascii() and _SURROGATE.search(cell):
            raise UserError("the text holds half of a Unicode character (a lone surrogate)")
        return with_plain_line_ends(cell)
    if is_blank(cell):
        return ""
    if isinstance(cell, (int, float, Decimal)) and not isinstance(cell, bool):
        return str(cell).removesuffix(".0")  # spreadsheets and pandas store the id 7 as 7.0
    if isinstance(cell, Unreadable):
        raise UserError(cell.cause)
    raise UserError(f"expected text but found the {type(cell).__name__} {listed([cell])}")


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that are not blank, of which there must be one."""
    count = 0
    for row in rows:
        if not all(map(is_blank, row.cells.values())):
            count += 1
            limits.check_rows(count)
            yield row
    if not count:
        raise no_rows()


def no_rows() -> UserError:
    return UserError("has no rows of data")


def _plain(name: str) -> str:
    return _SEPARATORS.sub("", name).casefold()
