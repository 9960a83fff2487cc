"""A study's tables, as claims, figures and findings ask for them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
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
        rows = self.tables.get(table.name)
        if rows is None or rows.empty:
            raise MissingEvidence(table.needs)
        matches = np.ones(len(rows), bool)
        for column, wanted in where.items():
            cells = rows[column].to_numpy()
            own = np.any([cells == value for value in (wanted if isinstance(wanted, list) else [wanted])], axis=0)
            if column == "model" and isinstance(wanted, str) and not own.any():
                raise MissingEvidence(f"{table.needs} for {wanted}")
            matches &= own
        if not matches.any():
            raise MissingEvidence(table.needs)
        return rows[matches]

    def row(self, table: Table, **where: Any) -> pd.Series:
        return self.rows(table, **where).iloc[0]
