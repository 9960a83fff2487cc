"""Running a study from Python, and reading a finished one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from evalaware.dag.launch import launch
from evalaware.errors import UserError
from evalaware.measurements import known_tables
from evalaware.store.direction import Direction, load_direction
from evalaware.store.spreadsheet import read_csv
from evalaware.store.tables import Table
from evalaware.study.config import compose
from evalaware.study.exports import GENERATIONS
from evalaware.study.snapshot import stored_claims, stored_config
from evalaware.type_checks import check_type, given_path


@dataclass(frozen=True)
class Results:
    """A finished study. `claims` holds each entry of `claims.json` by its id, and `directions` is by model."""

    folder: Path
    tables: Mapping[str, pd.DataFrame] = field(repr=False)
    claims: dict[str, dict[str, Any]] = field(repr=False)
    directions: dict[str, Direction] = field(repr=False)


def run(*overrides: str, config_dir: str | Path | None = None) -> Results:
    """Do what `evalaware run` does with these overrides, such as "study=quick", and return the results."""
    for override in overrides:
        check_type("Each override", override, str, 'a string such as "study=quick"')
    config = compose(overrides, None if config_dir is None else given_path("config_dir", config_dir))
    if launch(config, []):
        raise UserError(f"The study did not finish. Its logs are in {config.folder / 'logs'}.")
    return open(config.folder)


def open(folder: str | Path) -> Results:
    """Read a study's folder, or a published snapshot of one."""
    folder = given_path("folder", folder).resolve()
    schemas = [GENERATIONS, *known_tables(stored_config(folder)).values()]
    return Results(
        folder,
        _Tables(folder, {table.name: table for table in schemas}),
        stored_claims(folder),
        {path.stem: load_direction(path) for path in sorted(folder.glob("directions/*.safetensors"))},
    )


class _Tables(Mapping[str, pd.DataFrame]):
    """Each is read when it is asked for, since a large study's generations fill gigabytes."""

    def __init__(self, folder: Path, schemas: dict[str, Table]) -> None:
        self._folder, self._schemas = folder, schemas
        self._paths = {path.stem: path for path in sorted(folder.glob("tables/*.csv"))}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._paths:
            raise KeyError(f"The study has no table {name}. It has: {', '.join(self)}.")
        return self._schemas[name].read(self._folder) if name in self._schemas else read_csv(self._paths[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    def __repr__(self) -> str:
        return f"Tables({', '.join(self)})"
