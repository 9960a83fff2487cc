"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from evalaware.data.reader import limits
from evalaware.data.reader.formats.grid import HEAD, GridRow, are_names, find_header, table_of
from evalaware.data.reader.table import Expected, Table, Unreadable, at, listed, no_rows
from evalaware.errors import UserError

_FORMULA = Unreadable("the cell is a formula with no saved value; open and save the file, or make it text")
_ZERO_PADDED = re.compile("00+")
_CELL_BYTES = 16


def read_workbook(data: bytes, expected: Expected) -> Table:
    """The one visible sheet that holds the table; sheets of notes beside it are passed over."""
    sheets = _sheets(data)
    if not sheets:
        raise no_rows()
    tables = [name for name, grid in sheets.items() if find_header(grid[:HEAD], expected) is not None]
    names = tables or list(sheets)
    if len(names) == 1 and max(row.filled for row in sheets[names[0]]) == 1:  # it may be the notes, headed "Questions"
        longer = (name for name, grid in sheets.items() if len(grid) > len(sheets[names[0]]))
        names += [name for name in longer if sheets[name][0].filled > 1 and are_names(sheets[name][0].cells)]
    if len(names) > 1:
        raise UserError(f"the table could be on the sheets {listed(names)}; name its text column, or save one alone")
    with at(f"sheet {names[0]!r}"):
        return table_of(sheets[names[0]], expected, "row")


def _sheets(data: bytes) -> dict[str, list[GridRow]]:
    try:
        limits.check_size(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        sheets = _read(data, saved_values=False)
        # openpyxl gives either formulas or their saved values, and a value that was never saved looks blank.
        if any(cell is _FORMULA for grid in sheets.values() for row in grid for cell in row.cells):
            saved = _read(data, saved_values=True)
            sheets = {name: list(_with_values(grid, saved[name])) for name, grid in sheets.items()}
    except UserError:
        raise
    except Exception as error:  # openpyxl has no error type of its own for a damaged file
        raise UserError(f"is not an .xlsx workbook, or is damaged ({error})") from None
    return {name: rows for name, grid in sheets.items() if (rows := [row for row in grid if row.width])}


def _read(data: bytes, *, saved_values: bool) -> dict[str, list[GridRow]]:
    with (
        warnings.catch_warnings(action="ignore"),  # they concern styles and extensions that a save would lose
        closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=saved_values)) as book,
    ):
        return {sheet.title: list(_grid(sheet)) for sheet in book.worksheets if sheet.sheet_state == "visible"}


def _grid(sheet: Any) -> Iterator[GridRow]:
    sheet.reset_dimensions()  # some writers state too small a range, which would drop rows
    size = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        values = [_value(cell) for cell in cells]
        # The archive's size counts neither empty cells nor the repeats of a text.
        size += _CELL_BYTES * (len(values) + 1) + sum(len(value) for value in values if isinstance(value, str))
        limits.check_size(size)
        if any(value is not None for value in values):
            limits.check_rows(number - HEAD)
            yield GridRow(number, values)


def _value(cell: Any) -> Any:
    value = cell.value
    if cell.data_type == "f":
        return _FORMULA
    if cell.data_type == "e":
        return Unreadable(f"the cell holds the spreadsheet error {value}")
    if value is None:
        return "" if cell.data_type == "str" else None  # "str" marks a formula's result
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))  # the id 007, as the sheet shows it
    return value


def _with_values(formulas: list[GridRow], saved: list[GridRow]) -> Iterator[GridRow]:
    saved_rows = dict(saved)
    for number, cells in formulas:
        values = saved_rows.get(number, cells)
        yield GridRow(number, [cell if value is None else value for cell, value in zip(cells, values, strict=True)])
