"""The schema of a table in a study's `tables/` folder."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import pandas as pd

from evalaware.store.spreadsheet import read_csv

# The columns that say whose rows these are. They are added when the tables of several jobs are joined.
LABELS = ("model", "task", "judge", "lineage", "direction", "way")


class Estimated:
    """The type of a column `x` that has its 95% interval in `x_low` and `x_high`."""


class Table:
    """A table's name and its columns' types. A row may lack a column that is undefined for it."""

    def __init__(
        self,
        name: str,
        /,
        *,
        display: Literal["folded", "open", "none"] = "folded",
        quotes_text: bool = False,
        tracked: bool = True,
        needs: str = "",
        is_joined: bool = True,
        **columns: type,
    ) -> None:
        self.name, self.file = name, f"tables/{name}.csv"
        self.display = display  # on the report's page
        self.quotes_text = quotes_text  # then it stays out of snapshots, and out of wandb unless asked for
        self.tracked = tracked  # whether wandb gets it as a table
        self.needs = needs or f"the {name} table"  # what a claim says when the study lacks the table
        self.is_joined = is_joined  # whether its rows say which model, task, judge or lineage they are of
        self.columns: dict[str, type] = {}
        for column, kind in columns.items():
            parts = [column, f"{column}_low", f"{column}_high"]
            self.columns |= dict.fromkeys(parts, float) if kind is Estimated else {column: kind}

    def check_names(self, columns: Iterable[str]) -> None:
        if unknown := [column for column in columns if column not in self.columns and column not in LABELS]:
            raise KeyError(f"The table {self.name} has no column {unknown[0]}.")

    def checked(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the rows, unless a column is unknown or has text in place of numbers, or numbers in place of text."""
        self.check_names(rows.columns)
        for column, cells in rows.items():
            kind = self.columns.get(column, str)
            if any(isinstance(cell, str) != (kind is str) for cell in cells.dropna()):
                raise TypeError(f"The column {column} of the table {self.name} must hold {kind.__name__}.")
        return rows

    def read(self, folder: Path) -> pd.DataFrame:
        text = [*LABELS, *(column for column, kind in self.columns.items() if kind is str)]
        return read_csv(folder / self.file, text)


def concat(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Join tables end to end. Empty ones are left out, so that they cannot change a column's type."""
    every = list(tables)
    filled = [table for table in every if len(table)]
    return pd.concat(filled or every[:1] or [pd.DataFrame()], ignore_index=True)
