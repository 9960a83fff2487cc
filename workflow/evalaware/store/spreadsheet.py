"""CSV for people: the same bytes on every run, and safe to open in a spreadsheet."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from evalaware.store.files import write_atomically

# Apostrophes in front count too, so that reading can take off exactly the one that writing put on.
_FORMULA = re.compile(r"'*\s*[=+\-@].", re.DOTALL)
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_FLOAT_FORMAT = "%.8g"
_READING: dict[str, Any] = {"keep_default_na": False, "na_values": [""], "skip_blank_lines": False, "low_memory": False}
_ROWS_AT_ONCE = 5000


def write_csv(frame: pd.DataFrame, path: Path, *, append: bool = False) -> None:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    guarded = frame.copy()
    for name, column in frame.items():
        if not pd.api.types.is_numeric_dtype(column):
            guarded[name] = pd.Series([guard(cell) for cell in column], index=frame.index, dtype=object)
    text = guarded.rename(columns=guard).to_csv(
        index=False, header=not append, float_format=_FLOAT_FORMAT, lineterminator="\n"
    )
    if append:
        with path.open("ab") as file:
            file.write(text.encode(errors="replace"))
    else:
        write_atomically(path, text.encode(errors="replace"))


def read_csv(path: Path, text: Sequence[str] = ("id",)) -> pd.DataFrame:
    """Undo `write_csv`. The `text` columns stay text, and elsewhere only an empty cell is missing, not `NA`."""
    try:
        return _unguarded(pd.read_csv(path, dtype=dict.fromkeys(text, str), **_READING), text)
    except pd.errors.EmptyDataError:
        return pd.DataFrame()


def read_csv_in_pieces(path: Path, text: Sequence[str]) -> Iterator[pd.DataFrame]:
    """Yield the same rows a few thousand at a time, numbered throughout."""
    with pd.read_csv(path, dtype=dict.fromkeys(text, str), chunksize=_ROWS_AT_ONCE, **_READING) as pieces:
        yield from (_unguarded(piece, text) for piece in pieces)


def _unguarded(frame: pd.DataFrame, text: Sequence[str]) -> pd.DataFrame:
    for name, column in frame.items():
        if not pd.api.types.is_numeric_dtype(column):
            frame[name] = (column.fillna("") if name in text else column).map(unguard)
    return frame.rename(columns=unguard)


def guard(cell: Any) -> Any:
    """Return a cell as `write_csv` writes it."""
    if isinstance(cell, float) and not pd.isna(cell):
        return _FLOAT_FORMAT % cell  # pandas formats only the floats in a column of floats
    if not isinstance(cell, str):
        return cell
    # Older Pythons leave a lone CR unquoted, where it would start a new row.
    text = cell.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _is_formula(text) else text


def unguard(cell: Any) -> Any:
    """Return a cell without the apostrophe that `write_csv` put before a formula."""
    return cell[1:] if isinstance(cell, str) and cell.startswith("'") and _is_formula(cell[1:]) else cell


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)
