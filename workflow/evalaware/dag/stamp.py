"""A file as old as Snakemake's records of a study. Every job reads it, since those records vouch for no older result.

Snakemake keeps its records in the working folder, so they are void if the study last ran from another.
"""

import uuid
from pathlib import Path

from evalaware.dag.forecast import Forecast
from evalaware.dag.records import PRIVATE
from evalaware.store.files import write_atomically
from evalaware.store.keys import key_of

OUR_FILES = Path(".snakemake", "evalaware")


def stamp_of(forecast: Forecast) -> Path:
    return OUR_FILES / key_of(str(forecast.shown_folder))


def renew_stamp(forecast: Forecast) -> None:
    """Write a new one, unless the study's last run began with this one."""
    if not (ours := _read(stamp_of(forecast))) or ours != _read(_copy(forecast)):
        write_atomically(stamp_of(forecast), uuid.uuid4().hex.encode())


def leave_stamp_in_folder(forecast: Forecast) -> None:
    write_atomically(_copy(forecast), _read(stamp_of(forecast)))


def _copy(forecast: Forecast) -> Path:
    return forecast.site.folder / PRIVATE / "stamp"


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
