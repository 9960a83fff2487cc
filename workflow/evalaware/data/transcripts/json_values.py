"""The values of a JSON or JSONL file, one at a time, so that the file need not fit in memory."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, TextIO

from evalaware.data.transcripts import limits
from evalaware.data.transcripts.transcript import Unreadable
from evalaware.errors import UserError

CHARACTERS_AT_ONCE = 1 << 20
_LONGEST_TOKEN = 32  # a number or a word that ends nearer than this to the end of the buffer may have been cut
_MOST_BEFORE_A_RECORD = 1000  # a list of records may start with failed requests
_DECODER = json.JSONDecoder(strict=False)
_BETWEEN_VALUES = re.compile(r"[\s,:\ufeff\x1a]*")
_UNDECODED = re.compile("[\udc80-\udcff]")  # what `surrogateescape` leaves of a byte that is not of the encoding
FAULTS = (ValueError, RecursionError, UserError)

Values = Iterator[tuple[str, Any]]  # each after its place. One that cannot be parsed is an Unreadable


def line_values(file: TextIO) -> Values:
    """A broken line loses nothing but itself."""
    blank = 0
    for number, line in enumerate(iter(lambda: file.readline(limits.MAX_RECORD + 1), ""), 1):
        blank = blank + 1 if line.isspace() else 0
        if blank > limits.MAX_FAULTS_IN_A_ROW:
            yield f"line {number}", Unreadable(f"all after line {number}", f"{blank:,} lines in a row are blank")
            return
        try:
            limits.check_json(line)
            if text := line.strip().strip("\ufeff\x1a"):
                yield f"line {number}", _DECODER.decode(_checked(text, file))
        except FAULTS as error:
            yield f"line {number}", Unreadable(f"line {number}", _cause(error))
            while line and not line.endswith("\n"):
                line = file.readline(CHARACTERS_AT_ONCE)


def listed_values(file: TextIO) -> Values:
    """Yield the items of a list, or else values that follow each other."""
    cursor = Cursor(file)

    def values() -> Iterator[Any]:
        while start := cursor.peek():
            for _ in cursor.members() if start == "[" else [None]:
                yield cursor.value()
                cursor.start_record()

    return numbered(values())


def numbered(values: Iterator[Any]) -> Values:
    """Nothing after a broken value can be found."""
    number = 0
    try:
        for number, value in enumerate(values, 1):
            yield f"item {number}", value
    except FAULTS as error:
        yield f"item {number + 1}", Unreadable(f"item {number + 1} and all after it", _cause(error))


def wrapped_values(file: TextIO, is_record: Callable[[Any], bool], around: dict[str, Any]) -> Iterator[Any]:
    """Yield the records from the lists in a file's one object, and put its other members into `around`."""
    yield from _inside(cursor := Cursor(file), is_record, around)
    if cursor.peek():
        raise UserError("more follows the object around the records; give each object a file or a line of its own")


def _inside(cursor: "Cursor", is_record: Callable[[Any], bool], around: dict[str, Any]) -> Iterator[Any]:
    for _ in cursor.members():
        key, start = str(cursor.value()), cursor.peek()
        if start == "{" and key == "results":  # promptfoo wraps its list twice
            yield from _inside(cursor, is_record, around.setdefault(key, {}))
        elif start == "[":
            items, leading = (cursor.value() for _ in cursor.members()), []
            for item in items:
                leading.append(item)
                if len(leading) <= _MOST_BEFORE_A_RECORD and is_record(item):
                    for record in chain(leading, items):
                        cursor.start_record()
                        yield record
                    break
            else:
                around[key] = leading
        else:
            around[key] = cursor.value()


def _cause(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return f"invalid JSON ({getattr(error, 'msg', error)})"


class Cursor:
    """A place in a JSON file, from which one value is parsed at a time."""

    def __init__(self, file: TextIO) -> None:
        file.seek(0)
        self._file, self._text, self._at = file, "", 0
        self._passed = self._values = 0  # characters and values since the last record

    def start_record(self) -> None:
        self._passed = self._values = 0

    def peek(self) -> str:
        """Return the first character of what comes next, which is none at the end of the file."""
        while True:
            self._move_to(_BETWEEN_VALUES.match(self._text, self._at).end())  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def members(self) -> Iterator[None]:
        """Enter a list or an object, and stop before each of its members."""
        closing = "]" if self.peek() == "[" else "}"
        self._at += 1
        while self.peek() != closing:
            yield
        self._at += 1

    def value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                if end + _LONGEST_TOKEN < len(self._text) or not self._read_more():
                    break
            except json.JSONDecodeError as error:
                is_cut = error.pos + _LONGEST_TOKEN >= len(self._text) or error.msg.startswith("Unterminated")
                if not (is_cut and self._read_more()):
                    raise
        _checked(self._text[self._at : end], self._file)
        self._move_to(end)
        self._values += 1
        limits.check_messages(self._values // 2)  # an object's key counts too
        return value

    def _move_to(self, place: int) -> None:
        self._passed += place - self._at
        self._at = place
        limits.check_size(self._passed)

    def _read_more(self) -> bool:
        limits.check_json(rest := self._text[self._at :])
        wanted = min(max(CHARACTERS_AT_ONCE, len(rest) // 2), limits.MAX_RECORD + 1 - len(rest))
        if more := self._file.read(wanted):
            self._text, self._at = rest + more, 0
        return bool(more)


def _checked(text: str, file: TextIO) -> str:
    if not text.isascii() and _UNDECODED.search(text):
        raise UserError(f"it holds bytes that are not {file.encoding}, as the file's start is; save it all as UTF-8")
    return text
