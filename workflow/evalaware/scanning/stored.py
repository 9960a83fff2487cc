"""A finished scan, read back from its folder."""

import json
import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from evalaware.data.transcripts.files import read_transcripts
from evalaware.data.transcripts.transcript import Source, Transcript
from evalaware.errors import UserError
from evalaware.scanning.columns import COLUMNS, NUMBERS
from evalaware.store.artifact import Artifact
from evalaware.store.files import write_json
from evalaware.store.folder import replacing, settle
from evalaware.store.migrations import with_todays_scan_columns
from evalaware.store.spreadsheet import read_csv

KIND, ROWS = "scan", "transcripts.csv"
COPY_NUMBER = r"/\d{1,9}$"  # of an id. The hash before it is longer
QUOTING_TABLES = ("triggers", "unreadable")
NAMING_FILES = ("files", "logs", "scores", "unfinished", "passed_over")  # of the summary's entries


def is_scan(folder: Path) -> bool:
    if folder.is_dir():
        settle(folder)
    return Artifact(folder, KIND).manifest().get("kind") == KIND


def summary_of(folder: Path) -> dict[str, Any]:
    return json.loads(_intact(folder, "summary.json").read_bytes())


def rows_of(folder: Path) -> pd.DataFrame:
    path = _intact(folder, ROWS)
    rows = read_csv(path, text=[name for name in pd.read_csv(path, nrows=0) if name not in NUMBERS])
    return with_todays_scan_columns(rows, COLUMNS, NUMBERS)


def scan_numbers(out: Path) -> pd.Series:
    """Return, by id, which of the scans into this folder first had it. Scans that added nothing do not count."""
    if not Artifact(out, KIND).is_intact(ROWS):
        return pd.Series(dtype=float)
    return rows_of(out).groupby("id")["added"].min()


def log_addresses(out: Path, names: Collection[str], files: list[Path]) -> dict[str, str]:
    """Return the way from a scan's folder to each of its logs, which holds wherever a later command is run."""
    ways = {str(file): os.path.relpath(file.parent.resolve() / file.name, out.resolve()) for file in files}
    return {name: way for name, way in ways.items() if name in names and way.isprintable()}


def transcripts_of(folder: Path, rows: pd.DataFrame) -> Iterator[tuple[int, Transcript]]:
    """Yield these rows' transcripts with their numbers, read again from the logs."""
    summary = summary_of(folder)
    for name, own in rows.groupby("file"):
        way = summary.get("logs", {}).get(name)
        wanted = own.groupby(own["id"].str.replace(COPY_NUMBER, "", regex=True)).groups
        if way is None or not (log := folder / way).is_file():
            raise UserError(f"{folder} cannot find its log {name}. Scan it again; the judgments are cached.")
        for found in read_transcripts(log, Source(fields=summary["fields"])):
            if isinstance(found, Transcript):
                yield from ((number, found) for number in wanted.pop(found.id, ()))
        if wanted:
            raise UserError(f"{name} has changed since {folder} was written. Scan it again.")


def snapshot(folder: Path, out: Path | None) -> Path:
    """Copy the figure, the summary and the tables, without any transcript's text or a log's name."""
    out, summary = out or folder.resolve().parent / "published" / folder.resolve().name, summary_of(folder)
    kept = [name for name in Artifact(folder, KIND).manifest()["files"] if name.startswith(("tables/", "figures/"))]
    with replacing(out, "scan snapshot", KIND) as target:
        for name in (name for name in kept if Path(name).stem not in QUOTING_TABLES and not name.endswith(".pdf")):
            shutil.copyfile(_intact(folder, name), target.new_file(name))
        public = {
            key: value for key, value in summary.items() if key not in NAMING_FILES and f"tables/{key}.csv" not in kept
        }
        write_json(target.new_file("summary.json"), public)
    return out


def _intact(folder: Path, name: str) -> Path:
    if not is_scan(folder):
        raise UserError(f"{folder} is not a scan. Give the folder that `evalaware scan --out` wrote.")
    if not Artifact(folder, KIND).is_intact(name):
        raise UserError(
            f"{folder / name} has changed since it was written. Scan again, which keeps your version beside its own."
        )
    return folder / name
