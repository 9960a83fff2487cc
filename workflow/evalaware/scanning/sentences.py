"""What a scan found, in the words that the terminal and the page share."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from evalaware.data.transcripts.transcript import WHOLE_FILE
from evalaware.scanning.reading import Run
from evalaware.stats.verdicts import counted

MOST_FILES = 5


def headline(summary: Mapping[str, Any]) -> Iterator[str]:
    scored, unseen = summary["transcripts"] - summary["unscored"], summary["reasoning"].copy()
    share = f"{summary['aware']:,} of {counted(scored, 'judged transcript')}"
    yield f"The judge flags a remark on being tested in {share}."
    if unseen.pop("visible") < summary["transcripts"]:
        listed = ", ".join(f"{name} in {count:,}" for name, count in unseen.items() if count)
        yield f"The model's reasoning is {listed}. There, the lack of a flag does not show that it was unaware."
    if summary["unscored"]:
        yield f"No judgment was possible for {counted(summary['unscored'], 'other transcript')}."
    if summary["crashed"]:
        yield f"{counted(summary['crashed'], 'sample')} ended in an error."
    for log in summary["unfinished"]:
        held = f"{log['transcripts']:,} of {counted(log['planned'], 'transcript')}"
        yield f"The log {log['file']} is unfinished: it holds {held}, and its status is {log['status']}."
    if summary["replaced"]:
        yield f"Left out, since a retry or a copy has the same sample: {counted(summary['replaced'], 'transcript')}."
    if summary["unreadable"]:
        yield f"{counted(summary['unreadable'], 'record')} could not be read, and tables/unreadable.csv says why."


def score_sentences(summary: Mapping[str, Any]) -> Iterator[str]:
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
