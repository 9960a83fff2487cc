"""Rows of cells, from a sheet or a delimited file, become a table once the header is found."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from evalaware.data.reader import limits
from evalaware.data.reader.table import Expected, Row, Table, is_blank, matching, no_rows

HEAD = 20  # rows within which the header must lie
OTHER_NAMES = ("id", "answer", "target", "label", "category")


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
    """The index of the row that holds an expected name, and has nothing but titles or group names above it."""

    def likeness(index: int) -> tuple[int, int]:
        cells = [str(cell) for cell in head[index].cells]
        return len(matching(cells, [*expected.names, *OTHER_NAMES])), head[index].filled

    named = [i for i, row in enumerate(head) if expected.found_in(row.cells)]
    if first := [i for i in named if _follows_titles(head, i)][:1]:
        # A lone "Questions" is a title, and "Input" above "prompt" names a group of columns.
        named = [i for i in named if i == first[0] + 1 or (head[first[0]].filled == 1 and _follows_titles(head, i))]
    else:
        named = [i for i in named if likeness(i)[0] > 1]
    return max([*first, *(i for i in named if _is_all_names(head[i]))], key=likeness, default=None)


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
    row = head[index]
    if index == 0 or _has_number(row):
        return index == 0
    after_gap = row.number > head[index - 1].number + 1 and (head[0].filled < 2 or (index == 1 and _is_all_names(row)))
    return after_gap or all(above.filled < max(row.filled, 2) for above in head[:index])


def _is_all_names(row: GridRow) -> bool:
    return row.filled > 1 and are_names(row.cells) and not _has_number(row)


def _has_number(row: GridRow) -> bool:
    return any(str(cell).strip().isdecimal() for cell in row.cells)


def _records(rows: Iterable[GridRow], names: list[str], unit: str) -> Iterator[Row]:
    for row in rows:
        if len(names) > 1 and row.cells == names:
            continue  # the header again, where two files were joined
        yield Row(f"{unit} {row.number}", dict(zip(names, row.cells, strict=False)))
