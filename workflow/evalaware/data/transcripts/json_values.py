"""The values of a JSON or JSONL file, without holding the file in memory."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from evalaware.data.transcripts.transcript import Unreadable

CHARACTERS_AT_ONCE = 1 << 20
_DECODER = json.JSONDecoder(strict=False)
_BETWEEN_VALUES = re.compile(r"[\s,\]\ufeff\x1a]*")

Values = Iterator[tuple[str, Any]]  # each after its place. One that cannot be parsed is an Unreadable


def line_values(file: TextIO) -> Values:
    """A broken line loses nothing but itself."""
    for number, line in enumerate(file, 1):
        if text := line.strip().strip("\ufeff\x1a"):
            try:
                yield f"line {number}", _DECODER.decode(text)
            except (ValueError, RecursionError) as error:
                yield f"line {number}", _invalid(f"line {number}", error)


def listed_values(file: TextIO) -> Values:
    """Yield the items of a list, or else values that follow each other. Nothing after a broken one can be found."""
    text, number = file.read(CHARACTERS_AT_ONCE).lstrip().removeprefix("["), 1
    while True:
        try:
            value, end = _DECODER.raw_decode(text := text[_BETWEEN_VALUES.match(text).end() :])  # type: ignore[union-attr]
        except (ValueError, RecursionError) as error:
            if more := file.read(max(CHARACTERS_AT_ONCE, len(text))):
                text += more
                continue
            if text:
                yield f"item {number}", _invalid(f"item {number} and all after it", error)
            return
        yield f"item {number}", value
        text, number = text[end:], number + 1


def _invalid(place: str, error: Exception) -> Unreadable:
    return Unreadable(place, f"invalid JSON ({getattr(error, 'msg', error)})")
