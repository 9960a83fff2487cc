"""The columns of a scan's rows, and the names under which a user's own fields join them."""

from collections.abc import Iterable

import pandas as pd

from evalaware.store.keys import key_of

COLUMNS = [
    *("id", "aware", "kind", "quote", "score", "status", "level", "probability", "reasoning", "task", "model"),
    *("item", "epoch", "judged_turns", "aware_turns", "first_turn", "said_in", "preceded_by", "preceding_text"),
    *("context", "missing", "file", "place", "said_by", "score_field", "opening", "added"),
    *("confirmed", "confirm_chance", "label", "label_chance"),
]
NUMBERS = [
    *("aware", "score", "level", "probability", "epoch", "judged_turns", "aware_turns", "first_turn", "added"),
    *("confirmed", "confirm_chance", "label_chance"),
]
OWN_FIELDS = ("task", "model", "item", "epoch", "file", "added")
_OF_TABLES = (
    *("transcripts", "items", "unscored", "rate", "basis", "checked", "others", "difference", "verdict", "cluster"),
    *("visible", "summarised", "redacted", "absent"),
)


def column_of(field: str) -> str:
    """A user's `level` must not take the place of the judge's."""
    return f"metadata.{field}" if field in (*COLUMNS, *_OF_TABLES) and field not in OWN_FIELDS else field


def from_records(fields: Iterable[str | None]) -> list[str]:
    """Return those of the fields that only the records can give."""
    return [field for field in dict.fromkeys(fields) if field and field not in OWN_FIELDS]


def item_names(rows: pd.DataFrame) -> pd.Series:
    """A row that names no item is an item of its own."""
    return rows["item"].mask(rows["item"] == "", rows["id"])


def judged_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that count in a rate, each with its item's number as `cluster`."""
    scored = rows[rows["status"] != "unscored"]
    return scored.assign(cluster=pd.factorize(item_names(scored))[0])


def shuffled(rows: pd.DataFrame, purpose: str) -> pd.DataFrame:
    """Return the rows in a random order that depends on their ids alone, and differs for each purpose."""
    return rows.sort_values("id", key=lambda ids: ids.map(lambda name: key_of([purpose, name])))


def name_of(values: Iterable[object]) -> str:
    """Return a group's name, from its values of the fields."""
    shown = (f"{value:g}" if isinstance(value, float) else str(value) for value in values if pd.notna(value))
    return ", ".join(filter(None, shown)) or "(none)"
