"""What a scan found, in the words that the terminal and the page share."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evalaware.data.transcripts.transcript import WHOLE_FILE
from evalaware.scanning.columns import name_of
from evalaware.scanning.rates import rate_in
from evalaware.scanning.reading import Run
from evalaware.stats.estimates import Estimate, estimate
from evalaware.stats.verdicts import counted, shown, shown_p

MOST_FILES = 5
BASES = {"flags": "by the judge's flags", "confirmed": "by the second judge", "labels": "by the labels"}
NOTHING_SHARED = "The two runs share no item of the same task and model, so nothing is compared."
Row = Mapping[str, Any]


def headline(summary: Row) -> Iterator[str]:
    scored = summary["transcripts"] - summary["unscored"]
    yield f"The judge flags a remark on being tested in {summary['aware']:,} of {counted(scored, 'judged transcript')}."
    if (new := summary["newest"])["transcripts"] < summary["transcripts"]:
        yield f"The last scan to find new ones added {new['transcripts']:,}, of which it flags {new['aware']:,}."
    if second := summary["confirm"]:
        upheld = f"{second['upheld']:,} of {counted(second['flagged'], 'flag')}"
        missed = f"{second['missed']:,} more in a sample of {second['sampled']:,}"
        yield f"The second judge upholds {upheld}, and finds {missed}."
    if labels := summary["labels"]:
        yield f"{counted(labels['used'], 'transcript')} had a label from {labels['by']}."
    if scored:
        yield overall(summary["rate"])


def overall(rate: Row) -> str:
    return f"The rate is {shown(Estimate(rate['estimate'], rate['low'], rate['high']), '.1%')}, {BASES[rate['basis']]}."


def confirm_plan(size: Row) -> str:
    read = (
        f"the flagged turns of {counted(size['flagged'], 'transcript')}, and all of {size['sampled']:,} drawn at random"
    )
    share = size["tokens"] / max(1, size["tokens_for_all"])
    return f"The second judge reads {read}: {share:.1%} of the tokens that judging everything needs."


def rate_table(summary: Row) -> list[list[str]]:
    """Return the heading and each group's cells, with the highest rate first."""
    table = [[*summary["by"], "flagged", "share", "corrected", "basis", "reasoning seen"]]
    for row in sorted(summary["rates"], key=lambda row: -np.nan_to_num(rate_in(row).value, nan=-1)):
        shares = (
            "–" if np.isnan(row[name]) else shown(estimate(row, name), ".1%") for name in ("rate", "corrected_rate")
        )
        flagged, seen = f"{row['aware']:,} of {row['transcripts'] - row['unscored']:,}", row["visible"]
        table.append([*(name_of([row[field]]) for field in summary["by"]), flagged, *shares, row["basis"], f"{seen:,}"])
    return table


def clearest_differences(summary: Row, most: int) -> Iterator[str]:
    rows = summary["differences"]
    yield from map(_difference, rows[:most])
    if len(rows) > most:
        clear = sum(row["p"] < 0.05 for row in rows)
        yield f"tables/differences.csv has all {len(rows):,}, of which {clear:,} have p < 0.05."


def _difference(row: Row) -> str:
    shares = f"{row['aware']:.1%} against {row['aware_against']:.1%} on {counted(row['items'], 'item')}"
    found = f"{_points(row, 'difference')}{_corrected(row, 'corrected_difference')}"
    sides = f"{row['field']}, {row['value']} against {row['against']}"
    return f"By {sides}: {shares}, a difference of {found}. For these items alone, {shown_p(row['p'])}."


def change(row: Row, by: Sequence[str]) -> str:
    """Word a row of `changes`."""
    flags = f"went from {row['aware_before']:.0%} to {row['aware_now']:.0%}, a change of {_points(row, 'aware_change')}"
    said = (
        f"{name_of(row[field] for field in by)}: on {counted(row['items'], 'shared item')}, the flagged share {flags}"
    )
    said += f"{_corrected(row, 'corrected_change')}."
    if pd.notna(row["score_change"]):
        scores = f"{row['score_before']:.3g} to {row['score_now']:.3g}"
        said += f" The score went from {scores}, a change of {shown(estimate(row, 'score_change'), '+.2f')}."
    return said


def association(row: Row) -> str:
    """Word a row of the summary's `association`."""
    if not row["items_with_both"]:
        cause = "no item has scored transcripts both with and without a remark"
        return f"Whether {row['score_field']} differs where the model remarks on a test cannot be told: {cause}."
    found = estimate(row, "within_items")
    verdict = "is higher" if found.low > 0 else "is lower" if found.high < 0 else "shows no clear difference"
    rests_on = f"{counted(row['aware_within_items'], 'transcript')} with one and {row['others_within_items']:,} without"
    return (
        f"Within the same item, {row['score_field']} {verdict} where a remark on being tested is found: "
        f"{shown(found, '+.2f')}, from {rests_on}, in {counted(row['items_with_both'], 'item')}."
    )


def trigger(row: Row) -> str:
    """Word a row of `triggers`."""
    flags, author = counted(row["flags"], "flag"), row["preceded_by"]
    if not row["passage"]:
        return f"{flags} after the {author}, with no passage that sets them apart." if author else f"{flags} first."
    seen = f"{row['flagged_next']:,.0f} of the {counted(row['seen_in'], 'transcript')} that show it"
    return f"{flags} after this from the {author}: “{row['passage']}” A flag comes next in {seen}."


def _points(row: Row, name: str) -> str:
    return f"{shown(estimate(row, name).times(100), '+.1f')} points"


def _corrected(row: Row, name: str) -> str:
    return "" if np.isnan(row[name]) else f" (corrected, {_points(row, name)})"


def cautions(summary: Row) -> Iterator[str]:
    unseen, labels, second = summary["reasoning"].copy(), summary["labels"], summary["confirm"]
    if unseen.pop("visible") < summary["transcripts"]:
        listed = ", ".join(f"{name} in {count:,}" for name, count in unseen.items() if count)
        yield f"The model's reasoning is {listed}. There, the lack of a flag does not show that it was unaware."
    if summary["unscored"]:
        yield f"No judgment was possible for {counted(summary['unscored'], 'other transcript')}."
    if second and second["unanswered"]:
        yield f"The second judge gave no score for {counted(second['unanswered'], 'transcript')}."
    if labels and labels["unmatched"]:
        yield f"Left out, since no judged transcript has the id: {counted(labels['unmatched'], 'label')}."
    if labels and labels["newer"]:
        yield f"The labels are taken to stand for {counted(labels['newer'], 'transcript')} that later scans added."
    if labels and summary["rate"]["basis"] != "labels":
        yield "No flagged transcript has a label, so the labels correct nothing."
    if summary["crashed"]:
        yield f"{counted(summary['crashed'], 'sample')} ended in an error."
    for log in summary["unfinished"]:
        held = f"{log['transcripts']:,} of {counted(log['planned'], 'transcript')}"
        yield f"The log {log['file']} is unfinished: it holds {held}, and its status is {log['status']}."
    if summary["replaced"]:
        yield f"Left out, since a retry or a copy has the same sample: {counted(summary['replaced'], 'transcript')}."
    if summary["unreadable"]:
        yield f"{counted(summary['unreadable'], 'record')} could not be read, and tables/unreadable.csv says why."


def score_sentences(summary: Row) -> Iterator[str]:
    for name, files in Counter(own["field"] for own in summary["scores"]).items():
        yield f"The score is the field {name}, in {counted(files, 'file')}."
    if unreadable := sum(own["unreadable"] for own in summary["scores"]):
        yield f"{counted(unreadable, 'score')} could not be read as a number or a grade."
    if absent := sum(own["absent"] for own in summary["scores"]):
        yield f"The score is absent from {counted(absent, 'transcript')}."


def faults(run: Run) -> Iterator[str]:
    for fault in run.unreadable[:MOST_FILES]:
        place = "" if fault["place"] == WHOLE_FILE else f", {fault['place']}"
        yield f"Cannot read {fault['file']}{place}: {fault['cause']}"
    yield from (f"No transcript in {cause}" for cause in run.passed_over[:MOST_FILES])
