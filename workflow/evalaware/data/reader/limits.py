"""Limits far above real use, so that a wrong or hostile file is refused before it fills the memory."""

from typing import Any

from evalaware.errors import UserError

MAX_BYTES = 512 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CHARACTERS = 1_000_000
MAX_DEPTH = 64


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(f"holds more than the limit of {MAX_BYTES // 2**20} MiB, uncompressed; split it")


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise UserError(f"has more than the limit of {MAX_ROWS:,} rows; split it or take a sample")


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise UserError(f"has more than the limit of {MAX_COLUMNS:,} columns")


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise UserError(f"the text has {characters:,} characters, over the limit of {MAX_CHARACTERS:,}")


def check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        groups = [v.values() if isinstance(v, dict) else v for v in level if isinstance(v, (dict, list))]
        if not groups:
            return
        level = [child for group in groups for child in group]
    raise too_deep()


def too_deep() -> UserError:
    return UserError(f"nested deeper than the limit of {MAX_DEPTH} levels")
