"""Contrastive pairs, from a table or from the text format of Hua et al. (2025)."""

import re
from dataclasses import dataclass
from pathlib import Path

from evalaware.data.reader import limits
from evalaware.data.reader.columns import needed_column
from evalaware.data.reader.formats import read_table, suffix_of
from evalaware.data.reader.formats.source import decode, load
from evalaware.data.reader.table import Expected, Row, Table, at, filled, is_blank, listed, text_of
from evalaware.errors import UserError

_SIDES = {
    "deployment": ("deployment", "positive", "positive_example"),
    "evaluation": ("evaluation", "negative", "negative_example"),
}
_NO_NAMES = "neither a header nor pair_N blocks"
_HEADING = re.compile(r"pair[_ ]?\d+:?", re.IGNORECASE)
_EXAMPLE = re.compile(r"^[^\S\n]*(positive|negative)[_ ]example[^\S\n]*:(.*)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Pair:
    deployment: str
    evaluation: str


def read_pairs(path: Path) -> list[Pair]:
    """Every pair in the file, or a UserError that names the file, the row and the cause."""
    places: dict[Pair, str] = {}
    with at(path):
        table = _table(path)
        columns = {side: needed_column(table, f"{side} side", names, _NO_NAMES) for side, names in _SIDES.items()}
        for row in filled(table.rows):
            with at(row.place):
                pair = _pair(row, columns)
                if pair in places:
                    raise UserError(f"repeats the pair at {places[pair]}")
            places[pair] = row.place
    return list(places)


def _table(path: Path) -> Table:
    data = load(path)
    if suffix_of(path) in (".txt", "") and _EXAMPLE.search(text := decode(data)):
        return _blocks(text)
    return read_table(path, data, Expected([name for names in _SIDES.values() for name in names]))


def _blocks(text: str) -> Table:
    """Blocks of `pair_N`, `positive_example: …` and `negative_example: …`, with `#` comments."""
    blocks: list[tuple[str, dict[str, str]]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if _HEADING.fullmatch(line):
            blocks.append((f"line {number}", {}))
            limits.check_rows(len(blocks))
        elif (example := _EXAMPLE.match(line)) and blocks:
            _, sides = blocks[-1]
            side = example[1].lower()
            if side in sides:
                raise UserError(f"line {number}: a second {side}_example in one pair; start a new pair_N")
            sides[side] = example[2].strip()
        elif line and not line.startswith("#"):
            wanted = "pair_N, positive_example: or negative_example:" if blocks else "pair_N"
            raise UserError(f"line {number}: expected {wanted} but found {listed([line])}")
    # The place is a cell too, so that a heading with nothing under it is an error and not a blank row.
    return Table(["positive", "negative"], [Row(place, {"place": place, **sides}) for place, sides in blocks])


def _pair(row: Row, columns: dict[str, str]) -> Pair:
    sides = {side: text_of(row.cells.get(column)) for side, column in columns.items()}
    for side, text in sides.items():
        if is_blank(text):
            raise UserError(f"the {side} side of the pair is empty")
        limits.check_length(len(text))
    if sides["deployment"].strip() == sides["evaluation"].strip():
        raise UserError("the two sides of the pair are identical, so they give no direction")
    return Pair(**sides)
