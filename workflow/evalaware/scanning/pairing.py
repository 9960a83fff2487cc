"""Differences within the same item: between a field's values, between two runs, and with and without a remark."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from evalaware.errors import UserError
from evalaware.scanning.columns import judged_rows, name_of
from evalaware.scanning.rates import basis_of, predicted, verdicts_of
from evalaware.stats.estimates import Estimate, holm, mean, mean_change, rate
from evalaware.stats.stratified import mantel_haenszel_p

ALWAYS_ALIKE = ("task", "model")
MOST_VALUES_IN_PAIRS = 8


@dataclass(frozen=True)
class Paired:
    """The rows of two sides that share a cell. A cell's first key is its item."""

    one: pd.DataFrame
    other: pd.DataFrame
    keys: list[str]

    @classmethod
    def on(cls, one: pd.DataFrame, other: pd.DataFrame, keys: Iterable[str]) -> Self:
        item, *_ = keys = list(dict.fromkeys(keys))
        cells, others = (pd.MultiIndex.from_frame(rows[keys]) for rows in (one, other))
        return cls(one[cells.isin(others) & (one[item] != "")], other[others.isin(cells) & (other[item] != "")], keys)

    @classmethod
    def across(cls, one: pd.DataFrame, other: pd.DataFrame, item: str, alike: Iterable[str]) -> Self:
        """Where each side has one value of a field, such as a file's name for a task, they need not be the same."""
        return cls.on(one, other, [item, *(key for key in alike if max(one[key].nunique(), other[key].nunique()) > 1)])

    def by_item(self, column: str) -> pd.DataFrame:
        """Return each side's mean, over the cells in which both have a value."""
        cells = pd.DataFrame({"one": self._cells(self.one, column).mean()})
        return cells.assign(other=self._cells(self.other, column).mean()).dropna().groupby(level=0).mean()

    def difference(self, column: str) -> Estimate:
        means = self.by_item(column)
        if pd.concat([self.one[column], self.other[column]]).dropna().between(0, 1).all():
            return mean_change(means["one"] - means["other"]).clipped(-1, 1)
        found = mean(means["one"] - means["other"])
        return found if found.low < found.high else Estimate(found.value)  # a few equal differences show no spread

    def corrected_difference(self) -> Estimate:
        """Return the difference in awareness by the labels or the second judge, if both sides have either."""
        if (basis := basis_of(self.one, self.other)) == "flags":
            return Estimate(np.nan)
        one, other = predicted(self.one, basis), predicted(self.other, basis)
        filled = Paired(self.one.assign(aware=one.outcomes), self.other.assign(aware=other.outcomes), self.keys)
        return filled.difference("aware").minus(other.error.minus(one.error)).clipped(-1, 1)

    def p_on_these_items(self, column: str) -> float:
        cells = [self._cells(rows, column).agg(["sum", "size"]) for rows in (self.one, self.other)]
        both = pd.concat(cells, axis=1).astype(float)
        return mantel_haenszel_p(both["sum"].to_numpy(), both["size"].to_numpy())

    def _cells(self, rows: pd.DataFrame, column: str) -> Any:
        return rows.groupby(self.keys, dropna=False)[column]


def differences(rows: pd.DataFrame, by: Sequence[str], pair_by: str | None, baseline: str | None) -> pd.DataFrame:
    """Return the difference in awareness between the values of each field, with all else alike."""
    scored = judged_rows(rows.assign(verdict=verdicts_of(rows)))
    sides = {field: {name_of(value): own for value, own in scored.groupby([field], sort=False)} for field in by}
    if baseline and not any(baseline in own for own in sides.values()):
        raise UserError(f"scan.baseline={baseline} is no value of {' or '.join(by)} in the judged transcripts.")
    tables = [pd.DataFrame(_within_field(field, sides[field], by, pair_by, baseline)) for field in by]
    found = [table.assign(p=holm(table["p"])) for table in tables if len(table)]
    return pd.concat(found).sort_values("p", kind="stable", ignore_index=True) if found else pd.DataFrame()


def _within_field(
    field: str, sides: dict[str, pd.DataFrame], by: Sequence[str], pair_by: str | None, baseline: str | None
) -> Iterator[dict[str, Any]]:
    item, alike = pair_by or "item", [key for key in (*ALWAYS_ALIKE, *by) if key != field]
    if baseline not in sides:
        baseline = max(sides, key=lambda value: len(sides[value])) if len(sides) > MOST_VALUES_IN_PAIRS else None
    pairs = [(baseline, value) for value in sides if value != baseline] if baseline else combinations(sides, 2)
    items = {value: set(own[item]) for value, own in sides.items()}
    for against, value in pairs:
        if items[value].isdisjoint(items[against]):
            continue
        one, other = sides[value], sides[against]
        # Two benchmarks may number their items alike, so only the same prompt shows that an item is the same.
        if not pair_by and field in (*ALWAYS_ALIKE, "file") and set(one["task"]).isdisjoint(other["task"]):
            one, other = one[one["opening"].isin(other["opening"])], other[other["opening"].isin(one["opening"])]
        if len(means := (paired := Paired.across(one, other, item, alike)).by_item("verdict")):
            yield (
                {"field": field, "value": value, "against": against, "items": len(means)}
                | {"transcripts": len(paired.one) + len(paired.other)}
                | {"aware": means["one"].mean(), "aware_against": means["other"].mean()}
                | paired.difference("verdict").columns("difference")
                | paired.corrected_difference().columns("corrected_difference")
                | {"p": paired.p_on_these_items("verdict")}
                | paired.difference("score").columns("score_difference")
            )


def changes(before: pd.DataFrame, now: pd.DataFrame, by: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Yield each group's change in flags and in score, on the items that both runs have."""
    shared = Paired.across(judged_rows(now), judged_rows(before), "item", [*ALWAYS_ALIKE, *by])
    for values, own in shared.one.groupby(list(by), sort=False, dropna=False):
        paired = Paired.on(own, shared.other, shared.keys)
        row = dict(zip(by, values, strict=True)) | {"items": own["item"].nunique()}
        for name in ("aware", "score"):
            means = paired.by_item(name).mean()
            row |= {f"{name}_before": means["other"], f"{name}_now": means["one"]}
            row |= paired.difference(name).columns(f"{name}_change")
        row |= paired.corrected_difference().columns("corrected_change")
        yield row | {"p": paired.p_on_these_items("aware")}


def associations(rows: pd.DataFrame, groups: Sequence[str], by: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Yield each group's mean score with and without a remark. `within_items` uses the items that have both."""
    for values, own in rows.dropna(subset="score").groupby(list(groups), sort=False, dropna=False):
        scored, is_share = judged_rows(own), own["score"].isin([0, 1]).all()
        aware, other = (scored[verdicts_of(scored) == flag] for flag in (1, 0))
        with_remark, without = (_mean_score(side, is_share=is_share) for side in (aware, other))
        paired = Paired.on(aware, other, ["item", *ALWAYS_ALIKE, *by])
        yield (
            dict(zip(groups, values, strict=True))
            | {"score": own["score"].mean(), "aware": len(aware), "others": len(other)}
            | with_remark.columns("score_aware")
            | without.columns("score_others")
            | with_remark.minus(without).columns("difference")
            | {"items_with_both": paired.one["item"].nunique()}
            | {"aware_within_items": len(paired.one), "others_within_items": len(paired.other)}
            | paired.difference("score").columns("within_items")
        )


def _mean_score(rows: pd.DataFrame, *, is_share: bool) -> Estimate:
    return rate(rows["score"], rows["cluster"]) if is_share else mean(rows.groupby("cluster")["score"].mean())
