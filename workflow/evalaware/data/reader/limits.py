"""Limits far above real use, so that a wrong or hostile file is refused before it fills the memory."""

from typing import Any

from evalaware.errors import UserError

MAX_BYTES = 512 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CHARACTERS = 1_000_000
MAX_DEPTH = 64
MAX_SEPARATORS = 30_000_000


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(f"holds more than the limit of {MAX_BYTES // 2**20} MiB, uncompressed; split it")


def check_values(data: bytes) -> None:
    """Every parsed value takes memory, however short it is, and none comes without one of these marks."""
    if sum(map(data.count, b",;\t|\n\r[{")) > MAX_SEPARATORS:
        raise UserError(f"has more than the limit of {MAX_SEPARATORS:,} delimiters, brackets and lines; split it")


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
