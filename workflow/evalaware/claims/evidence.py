"""A study's tables, as the rules ask for them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from evalaware.config.schema import Config
from evalaware.stats.estimates import Estimate

NEEDS = {
    "steering_cells": "a steering sweep",
    "steering_tests": "a steering sweep with negative and positive α",
    "breakdown": "a steering sweep",
    "steering_controls": "random steering directions (controls.steering_directions=19)",
    "judge_errors": "the judge's errors on the validation texts",
    "stage_stability": "a lineage of at least three stages",
}


class Needs(Exception):
    """A rule's input is not in the study."""


@dataclass(frozen=True)
class Evidence:
    config: Config
    tables: Mapping[str, pd.DataFrame]

    def rows(self, table: str, **where: Any) -> pd.DataFrame:
        """The rows that match. A list matches any of its values."""
        rows = self.tables.get(table, pd.DataFrame())
        if len(rows) and isinstance(model := where.get("model"), str) and not rows["model"].eq(model).any():
            raise Needs(f"{NEEDS.get(table, f'the {table} table')} for {model}")
        for column, wanted in where.items():
            if len(rows):
                rows = rows[rows[column].isin(wanted if isinstance(wanted, list) else [wanted])]
        if rows.empty:
            raise Needs(NEEDS.get(table, f"the {table} table"))
        return rows

    def row(self, table: str, **where: Any) -> pd.Series:
        return self.rows(table, **where).iloc[0]

    def probe(self, model: str, chosen_on: str) -> pd.Series:
        return self.row("probes", model=model, decides=True, chosen_on=chosen_on)

    def verbalization(self, model: str) -> pd.Series:
        return self.row("verbalization", model=model, judge=self.config.judge.name, span=self.config.spans[0])

    def judge_errors(self, part: str) -> pd.Series:
        return self.row("judge_errors", judge=self.config.judge.name, part=part, language="en")

    @property
    def fine_judge(self) -> str:
        for judge in self.config.other_judges:
            if judge.scale == 100:
                return judge.name
        raise Needs("a second judge that scores 0–100 (other_judges=[api-100])")


def estimate(row: pd.Series, name: str) -> Estimate:
    return Estimate(*(float(row.get(f"{name}{end}", "nan")) for end in ("", "_low", "_high")))
