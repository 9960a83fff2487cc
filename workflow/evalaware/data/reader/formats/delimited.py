"""CSV and TSV, in whichever dialect they were saved."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from evalaware.data.reader import limits
from evalaware.data.reader.formats.grid import HEAD, GridRow, find_header, table_of
from evalaware.data.reader.table import Expected, Table, listed
from evalaware.errors import UserError

DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # in a file of one column, a bare comma is part of the text
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*(?=\n)', re.IGNORECASE)
_SAMPLE = 2**18  # characters from which the dialect is worked out
_WORD, _NUMBERED = re.compile(r"[\w./-]+"), re.compile(r"[\w./-]*\d")
_LINE = re.compile(r".*\n|.+")


def read_delimited(text: str, usual: str, expected: Expected) -> Table:
    """`usual` is the delimiter that the file's name suggests."""
    delimiters = usual + DELIMITERS.replace(usual, "")
    if hint := _EXCEL_HINT.match(text):
        text, delimiters = text[hint.end() :], hint[1]
    heads = {delimiter: _head(text, delimiter) for delimiter in delimiters}
    delimiter, header = _by_header(heads, expected) or (_by_shape(heads, expected), None)
    # "id, prompt" shows that the space after a comma is not part of the cell.
    padded = header is not None and all(cell.startswith(" ") for cell in header.cells[1:])
    try:
        grid = list(_rows(text, delimiter, skipinitialspace=padded and delimiter != _NO_DELIMITER))
        _refuse_merged_rows(grid, delimiter)
    except UserError:
        if "\t" not in (usual, delimiter) or not _is_unquoted(text):
            raise
        grid = list(_rows(text, delimiter, quoting=csv.QUOTE_NONE))
    table = table_of(grid, expected, "line")
    if header or expected.header is not None:
        _refuse_ragged_rows(grid, header or grid[0])
    return table


def _rows(text: str, delimiter: str, **dialect: Any) -> Iterator[GridRow]:
    csv.field_size_limit(limits.MAX_BYTES)
    lines = (line[0] for line in _LINE.finditer(text))
    reader = csv.reader(lines, **{"delimiter": delimiter, "strict": True, **dialect})
    line, count = 1, 0
    try:
        for cells in reader:
            if "".join(cells).strip():
                limits.check_rows(count - HEAD)
                count += 1
                yield GridRow(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        cause = "is never closed" if "end of data" in str(error) else "closes before its cell ends"
        raise UserError(f'line {line}: a quote {cause}; inside a quoted cell, write " as ""') from None


def _head(text: str, delimiter: str) -> list[GridRow]:
    """The first rows, less one that the end of the sample may have cut."""
    rows = list(islice(_rows(text[:_SAMPLE], delimiter, strict=False), HEAD + 1))
    return (rows[:-1] if len(text) > _SAMPLE and len(rows) > 1 else rows)[:HEAD]


def _by_header(heads: dict[str, list[GridRow]], expected: Expected) -> tuple[str, GridRow] | None:
    """The delimiter that splits the earliest header into the most cells, and that header."""
    if expected.header is False:
        return None
    headers = {d: head[i] for d, head in heads.items() if (i := find_header(head, expected)) is not None}
    if not headers:
        return None
    delimiter = max(headers, key=lambda d: (headers[d].filled > 1, -headers[d].number, len(headers[d].cells)))
    return delimiter if len(headers[delimiter].cells) > 1 else _NO_DELIMITER, headers[delimiter]


def _by_shape(heads: dict[str, list[GridRow]], expected: Expected) -> str:
    """The delimiter that splits every row alike, else the usual one."""
    usual = next(iter(heads))
    fitting = [delimiter for delimiter, head in heads.items() if _is_table(head)]
    if "\t" in fitting:
        return "\t"  # unlike the others, it is no punctuation
    if len(fitting) > 1 and expected.header is False:
        raise UserError(f"the delimiter could be any of {listed(fitting)}; add a first line such as sep=;")
    return next(iter(fitting), usual)


def _is_table(head: list[GridRow]) -> bool:
    widths = {len(row.cells) for row in head}
    is_prose = all(cell.startswith(" ") for row in head for cell in row.cells[1:])
    return len(widths) == 1 and not is_prose


def _is_unquoted(text: str) -> bool:
    """Many TSVs use no quoting. Then each line is a whole row, and no cell has its quotes doubled."""
    tabs = {line.count("\t") for line in text.split("\n") if line.strip()}
    return len(tabs) == 1 and not re.search(r'(?:^|\t)"[^\t\n"]*""', text, re.MULTILINE)


def _refuse_merged_rows(grid: list[GridRow], delimiter: str) -> None:
    """A quote that opens in one row and closes in a later one leaves a cell whose lines are whole rows with ids."""
    looks_like_id = _WORD if delimiter == "\t" else _NUMBERED
    for row in grid:
        lines = [line.split(delimiter) for line in delimiter.join(row.cells).split("\n")]
        are_rows = len(lines) > 1 and len(row.cells) > 1 and {len(line) for line in lines} == {len(row.cells)}
        if are_rows and any(all(map(looks_like_id.fullmatch, column)) for column in zip(*lines, strict=True)):
            raise UserError(
                f'line {row.number}: a quote joins {len(lines)} rows into one; quote its cell, with " as ""'
            )


def _refuse_ragged_rows(grid: list[GridRow], first: GridRow) -> None:
    """A row of another length has its cells under the wrong names, unless every row ends in a delimiter."""
    rows = [row for row in grid if row.number > first.number]
    alike = len({len(row.cells) for row in rows}) == 1
    for row in rows:
        if len(row.cells) < first.width or (row.width if alike else len(row.cells)) > len(first.cells):
            raise UserError(
                f"line {row.number}: the row's cells number {len(row.cells)}, not {len(first.cells)} as on "
                f"line {first.number}; a cell that holds the delimiter or a line break needs quotes"
            )
