"""JSON and JSONL. Both are read as a run of JSON values, since the two suffixes are often mixed up."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from evalaware.data.reader import limits
from evalaware.data.reader.table import Expected, Row, Table, at, listed, matching, no_rows
from evalaware.errors import UserError

_CONTENT = re.compile(r"\S")


def read_json(text: str, expected: Expected, *, is_lines: bool = False) -> Table:
    limits.check_rows(text.count("\n{"))  # spares parsing a million lines only to refuse them
    values = list(_values(text))
    if len(values) == 1 and (items := _items(values[0][1], expected, is_lines)) is not None:
        limits.check_rows(len(items))
        values = [(f"item {number}", item) for number, item in enumerate(items, 1)]
    if not values:
        raise no_rows()
    if not any(isinstance(value, dict) for _, value in values):
        return Table(["1"], (Row(place, {"1": value}) for place, value in values), named=False)
    for place, value in values:
        if not isinstance(value, dict):
            raise UserError(f"{place}: expected an object like the others but found {listed([value])}")
    columns = list(dict.fromkeys(key for _, record in values for key in record))
    limits.check_columns(len(columns))
    return Table(columns, map(Row._make, values))


def _values(text: str) -> Iterator[tuple[str, Any]]:
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)
    line, start, end, count = 1, 0, 0, 0
    while content := _CONTENT.search(text, end):
        line += text.count("\n", start, content.start())
        start, count = content.start(), count + 1
        limits.check_rows(count)
        try:
            with at(f"line {line}"):
                value, end = decoder.raw_decode(text, start)
                limits.check_depth(value)
        except json.JSONDecodeError as error:
            # A record that was cut short is noticed only on the next line.
            origin = f", in the value that starts on line {line}" if line < error.lineno else ""
            raise UserError(f"line {error.lineno}: invalid JSON{origin} ({error.msg}: column {error.colno})") from None
        except RecursionError:
            raise UserError(f"line {line}: {limits.too_deep()}") from None
        except ValueError:
            raise UserError(f"line {line}: a number has too many digits") from None
        yield f"line {line}", value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise UserError(f"an object has the key {listed([key])} twice")
    return record


def _items(document: Any, expected: Expected, is_lines: bool) -> list[Any] | None:
    """The records of a file that is one JSON value, or None if that value is itself the only record."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else None
    lists = [key for key, value in document.items() if _holds_records(value, expected)]
    own = [key for key in matching(document, expected.names) if isinstance(document[key], str) or key == "turns"]
    if (own and not lists) or (is_lines and (own or (not lists and str in map(type, document.values())))):
        return None
    if len(own + lists) > 1:
        raise UserError(f"holds several lists or prompts ({listed(own + lists)}); save one in a file of its own")
    if lists:  # {"name": ..., "samples": [{...}, ...]}
        return document[lists[0]]
    known = [document[key] for key in matching(document, expected.names)]
    if known and _is_column(known[0]):
        return _transposed(document, known[0])
    if not known and _holds_records(list(document.values()), expected):  # {"q1": {...}, "q2": {...}}
        return [
            item if not isinstance(item, dict) or matching(item, ["id"]) else {"id": key, **item}
            for key, item in document.items()
        ]
    return None


def _holds_records(value: Any, expected: Expected) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and expected.found_in(first) and not matching(first, ["role", "from"])


def _is_column(value: Any) -> bool:
    """A list of prompts or conversations, as opposed to the turns of one; pandas keys it by row number."""
    if isinstance(value, dict):
        return all(key.isdecimal() for key in value)
    return isinstance(value, list) and not any(isinstance(item, dict) for item in value)


def _transposed(document: dict[str, Any], column: list[Any] | dict[str, Any]) -> list[dict[str, Any]]:
    limits.check_rows(len(column))
    columns: dict[str, Any] = {name: cells for name, cells in document.items() if type(cells) is type(column)}
    for name, cells in columns.items():
        if len(cells) != len(column):
            raise UserError(f"the column {listed([name])} has {len(cells)} values, not {len(column)}")
    if isinstance(column, dict):
        return [{name: cells.get(key) for name, cells in columns.items()} for key in column]
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
