"""A study's tables, as claims, figures and findings ask for them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from evalaware.config.schema import Config
from evalaware.stats.verdicts import MissingEvidence
from evalaware.store.tables import Table


@dataclass(frozen=True)
class Evidence:
    config: Config
    tables: Mapping[str, pd.DataFrame]
    declared: Collection[Table] | None = None  # if given, to ask for any other table is a mistake

    @classmethod
    def read(cls, config: Config, folder: Path, tables: Iterable[Table]) -> Self:
        return cls(config, {table.name: rows for table in tables if len(rows := table.read(folder))})

    def rows(self, table: Table, **where: Any) -> pd.DataFrame:
        """Return the rows that match, or raise MissingEvidence if none does. A list matches any of its values."""
        if self.declared is not None and table not in self.declared:
            raise KeyError(f"The table {table.name} is read, but not declared.")
        table.check_names(where)
        rows = self.tables.get(table.name, pd.DataFrame())
        if len(rows) and isinstance(model := where.get("model"), str) and not rows["model"].eq(model).any():
            raise MissingEvidence(f"{table.needs} for {model}")
        for column, wanted in where.items():
            if len(rows):
                rows = rows[rows[column].isin(wanted if isinstance(wanted, list) else [wanted])]
        if rows.empty:
            raise MissingEvidence(table.needs)
        return rows

    def row(self, table: Table, **where: Any) -> pd.Series:
        return self.rows(table, **where).iloc[0]
