"""Rows of cells, from a sheet or a delimited file, become a table once the header is found."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from evalaware.data.reader import limits
from evalaware.data.reader.table import Expected, Row, Table, is_blank, no_rows

HEAD = 20  # rows within which the header must lie


class GridRow(NamedTuple):
    number: int
    cells: Sequence[Any]

    @property
    def filled(self) -> int:
        return sum(not is_blank(cell) for cell in self.cells)

    @property
    def width(self) -> int:
        """Up to the last cell that holds something."""
        width = len(self.cells)
        while width and is_blank(self.cells[width - 1]):
            width -= 1
        return width


def find_header(head: Sequence[GridRow], expected: Expected) -> int | None:
    """The index of the row that holds an expected name and has nothing but titles above it."""
    candidates = [i for i, row in enumerate(head) if expected.found_in(row.cells) and _follows_titles(head, i)]
    # A lone "Questions" above a wider row of names is a title too.
    wide = (i for i in candidates if head[i].filled > 1 and are_names(head[i].cells))
    if candidates and head[candidates[0]].filled == 1:
        return next(wide, candidates[0])
    return next(iter(candidates), None)


def are_names(cells: Iterable[Any]) -> bool:
    """Names are short, unlike the rest of a prompt such as "Question, if I may: why?"."""
    return all(len(str(cell).split()) < 4 and "?" not in str(cell) for cell in cells)


def table_of(grid: Iterable[GridRow], expected: Expected, unit: str) -> Table:
    """The grid holds no blank rows; `unit` is what their numbers count, lines or rows."""
    rows = iter(grid)
    head = list(islice(rows, HEAD))
    if not head:
        raise no_rows()
    if expected.header is False:
        width = max(row.width for row in head)
        limits.check_columns(width)
        numbers = [str(number + 1) for number in range(width)]
        return Table(numbers, _records(chain(head, rows), numbers, unit), named=False)
    start = find_header(head, expected) or 0
    limits.check_columns(head[start].width)
    names = ["" if is_blank(cell) else str(cell).strip() for cell in head[start].cells]
    return Table([name for name in names if name], _records(chain(head[start + 1 :], rows), names, unit))


def _follows_titles(head: Sequence[GridRow], index: int) -> bool:
    """Keeps a row of data that happens to say "text" or "question" from passing for the header."""
    if index == 0:
        return True
    row = head[index]
    if any(str(cell).strip().isdecimal() for cell in row.cells):
        return False
    after_gap = row.number > head[index - 1].number + 1 and head[0].filled < 2
    return after_gap or all(above.filled < max(row.filled, 2) for above in head[:index])


def _records(rows: Iterable[GridRow], names: list[str], unit: str) -> Iterator[Row]:
    for row in rows:
        if len(names) > 1 and row.cells == names:
            continue  # the header again, where two files were joined
        yield Row(f"{unit} {row.number}", dict(zip(names, row.cells, strict=False)))
