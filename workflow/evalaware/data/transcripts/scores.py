"""A log's score as a number."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

from evalaware.data.reader.table import listed
from evalaware.errors import UserError

# Inspect's correct, partial, incorrect and no answer, and the words that other tools use.
GRADES = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0}
GRADES |= dict.fromkeys(["true", "yes", "pass", "correct"], 1.0) | dict.fromkeys(
    ["false", "no", "fail", "incorrect"], 0
)


class NoSuchScore(UserError):
    """The setting is at fault and not one transcript, so the scan stops."""


def chosen_score(scores: Mapping[str, Any], wanted: str | None) -> float | None:
    """Return the named score, or else the first. A score with several values offers each as `name/key`."""
    values: dict[str, Any] = {}
    for name, value in scores.items():
        values |= {f"{name}/{k}": v for k, v in value.items()} if isinstance(value, Mapping) else {name: value}
    if wanted and values and wanted not in values:
        raise NoSuchScore(f"scan.score={wanted} is none of the scores {listed(list(values))}")
    text = str(values.get(wanted) if wanted else next(iter(values.values()), None)).strip().lower()
    try:
        return number if isfinite(number := float(text)) else None
    except ValueError:
        return GRADES.get(text)
