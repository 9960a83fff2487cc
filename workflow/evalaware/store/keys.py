"""Content addresses."""

import hashlib
import json
from pathlib import Path
from typing import Any


def key_of(value: Any) -> str:
    """Return a stable hash of any JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, allow_nan=False).encode()).hexdigest()[:20]


def seed_of(*parts: Any) -> int:
    """Return a seed that depends on the parts alone, so that order and sharding cannot change it."""
    return int(key_of(parts)[:15], 16)


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
