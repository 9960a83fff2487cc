"""Keyed records that outlive a killed job."""

import json
import os
import uuid
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1


class Journal:
    """A folder of append-only files, one per writer, so that jobs on a shared disk need no lock.

    A line is a checksum and a JSON record. A torn or damaged line is passed over, and its work is done again.
    """

    def __init__(self, folder: Path) -> None:
        self.records: dict[str, Any] = {}
        self._file = folder / f"{uuid.uuid4().hex}.log"
        for path in sorted(folder.glob("*.log")):
            with path.open("rb") as lines:
                for line in lines:
                    checksum, _, body = line.rstrip(b"\n").partition(b" ")
                    if checksum == _checksum(body):
                        entry = json.loads(body)
                        self.records.setdefault(entry["key"], entry["value"])

    def add(self, records: Mapping[str, Any]) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with self._file.open("ab") as file:
            for key, value in records.items():
                body = json.dumps({"format_version": FORMAT_VERSION, "key": key, "value": value}).encode()
                file.write(_checksum(body) + b" " + body + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self.records.update(records)


def _checksum(body: bytes) -> bytes:
    return b"%08x" % zlib.crc32(body)
