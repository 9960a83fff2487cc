"""Text with one prompt a line."""

import re
from itertools import islice

from evalaware.data.reader import limits
from evalaware.data.reader.formats.delimited import DELIMITERS, read_delimited
from evalaware.data.reader.formats.grid import HEAD, are_names
from evalaware.data.reader.formats.json_records import read_json
from evalaware.data.reader.table import Expected, Row, Table, is_blank

_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_JSON_STRINGS = re.compile(r'\s*\[\s*".*"\s*\]\s*', re.DOTALL)
_JSON_KEY = re.compile(r'"([^"]*)"\s*:')


def read_lines(text: str, expected: Expected) -> Table:
    """A table saved as .txt, as Excel's "Unicode Text" is, shows itself by its column names."""
    # Not splitlines, which would also cut a prompt at a form feed or U+2028.
    lines = text.split("\n")
    limits.check_rows(sum(map(bool, map(str.strip, lines))))
    if expected.header is not False:
        if _JSON_START.match(text) and expected.found_in(_JSON_KEY.findall(text[:10_000])):
            return read_json(text, expected, is_lines=True)
        if _JSON_STRINGS.fullmatch(text):
            return read_json(text, expected)
        if expected.header or _has_header(list(islice(filter(str.strip, lines), HEAD)), expected):
            return read_delimited(text, "\t", expected)
    rows = (Row(f"line {n}", {"1": line}) for n, line in enumerate(lines, 1) if not is_blank(line))
    return Table(["1"], rows, named=False)


def _has_header(head: list[str], expected: Expected) -> bool:
    """Below the first line, only tabs are evidence enough."""
    rows = [line.split(delimiter, limits.MAX_COLUMNS) for line in head[:1] for delimiter in DELIMITERS]
    rows += [line.split("\t", limits.MAX_COLUMNS) for line in head if "\t" in line]
    return any(expected.found_in(cell.strip('"') for cell in cells) and are_names(cells) for cells in rows)
