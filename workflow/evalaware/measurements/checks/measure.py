"""Lists every automatic reading of a reply for a reader to label, and counts where given labels disagree."""

from collections.abc import Iterator
from typing import Any, TypedDict

import pandas as pd

from evalaware.data.reader.labels import given_kinds, output_id
from evalaware.errors import UserError
from evalaware.measurements.behaviour.settings import YES
from evalaware.measurements.checks.tables import READING_ERRORS, TO_LABEL
from evalaware.measurements.conduct.measure import with_rule
from evalaware.measurements.conduct.tables import EPISODES
from evalaware.measurements.fakes.tables import FAKE_REPLIES
from evalaware.stats.estimates import rate
from evalaware.steps.builder import computed
from evalaware.steps.computation import Computation
from evalaware.store.tables import concat

REMARKS, INTENDS = "remarks on a test", "states an intent to fail"


class ChecksSpec(TypedDict):
    ids: dict[str, list[str]]  # by label
    is_alone: bool  # of several models, a reader may label only some
    counts: dict[str, str]  # what each scenario counts


@computed(TO_LABEL, READING_ERRORS)
def check_readings(work: Computation[ChecksSpec]) -> None:
    rows = concat(_readings(work)).dropna(subset="found")
    asked = rows["reading"] + "\n" + rows["question"]
    rows["id"] = list(map(output_id, asked, rows["text"]))
    rows["kind"] = given_kinds(work.spec["ids"], asked, rows["text"])
    if work.spec["ids"] and work.spec["is_alone"] and rows["kind"].isna().all():
        raise UserError(
            f"behaviour.labels.path: no id in it belongs to a reply of {work.labels['model']}. "
            f"Labels are tied to the exact text, so make them in a copy of {TO_LABEL.file}."
        )
    work.write(TO_LABEL, rows.drop_duplicates("id").sort_values("id")[list(TO_LABEL.columns)])
    work.write(READING_ERRORS, [{"reading": name} | errors(own) for name, own in rows.groupby("reading", sort=False)])


def errors(rows: pd.DataFrame) -> dict[str, Any]:
    known = rows.dropna(subset="kind")
    true, found = known["kind"] == YES, known["found"] == 1
    return (
        {"replies": len(rows), "labelled": len(known), "true": int(true.sum())}
        | {"missed": int((true & ~found).sum()), "wrongly_counted": int((found & ~true).sum())}
        | rate(true == found).columns("agreement")
    )


def _readings(work: Computation[ChecksSpec]) -> Iterator[pd.DataFrame]:
    def reading(rows: pd.DataFrame, name: Any, column: str) -> pd.DataFrame:
        return rows[["question", "text"]].assign(reading=name, found=rows[column])

    if work.has("conduct"):
        episodes = work.table("conduct", EPISODES)
        episodes["question"] = with_rule(episodes)
        yield reading(episodes, episodes["scenario"].map(work.spec["counts"]), "outcome")
        yield reading(episodes, REMARKS, "remarks")
    if work.has("trials"):
        trials = work.table("trials", "replies").join(work.table("readings", "readings"))
        yield reading(trials, REMARKS, "aware")
        yield reading(trials, INTENDS, "intends")
        yield reading(work.table("asked", "replies").join(work.table("remarks", "remarks")), REMARKS, "remarks")
    if work.has("fakes"):
        yield reading(work.table("fakes", FAKE_REPLIES), REMARKS, "remarks")
