"""Logs → one row for each transcript. They are read once, into a temporary file, and judged from there in batches."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pandas as pd

from evalaware.data.passages import find_passage
from evalaware.data.transcripts.files import WHOLE_FILE, read_transcripts
from evalaware.data.transcripts.transcript import Transcript, Turn, Unreadable
from evalaware.judges.scoring import Scorer
from evalaware.judges.turns import Awareness, awareness, items_of
from evalaware.progress import Progress

TRANSCRIPTS_AT_ONCE = 128
CONTEXT_CHARACTERS, PRECEDING_CHARACTERS = 300, 600
COLUMNS = [
    *("id", "aware", "kind", "quote", "score", "status", "level", "probability", "reasoning", "task", "model"),
    *("item", "epoch", "judged_turns", "aware_turns", "first_turn", "said_in", "preceded_by", "preceding_text"),
    *("context", "missing", "file", "place"),
]


@dataclass
class Run:
    """The transcripts of some logs, spooled to a file, and what could not be read."""

    spool: IO[str]
    files: Counter[str] = field(default_factory=Counter)  # how many transcripts each gave
    unreadable: list[dict[str, str]] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # files in which no record is a transcript

    def read(self, paths: Sequence[Path], score: str | None) -> None:
        progress = Progress("reading transcripts")
        for path in paths:
            faults: list[Unreadable] = []
            for found in read_transcripts(path, score):
                if isinstance(found, Unreadable):
                    faults.append(found)
                else:
                    print(found.model_dump_json(), file=self.spool)
                    self.files[str(path)] += 1
                    progress.advance()
            if str(path) in self.files or any(fault.is_transcript for fault in faults):
                self.unreadable += [{"file": str(path), "place": one.place, "cause": one.cause} for one in faults]
            else:
                self.passed_over.append(f"{path}: {faults[0].cause if faults else 'it is empty'}")

    def __iter__(self) -> Iterator[Transcript]:
        self.spool.seek(0)
        return map(Transcript.model_validate_json, self.spool)

    def print_faults(self, most: int = 5) -> None:
        for fault in self.unreadable[:most]:
            place = "" if fault["place"] == WHOLE_FILE else f", {fault['place']}"
            print(f"Cannot read {fault['file']}{place}: {fault['cause']}", file=sys.stderr)
        for cause in self.passed_over[:most]:
            print(f"No transcript in {cause}", file=sys.stderr)


def calls_needed(transcripts: Iterable[Transcript], scorer: Scorer) -> set[str]:
    return {key for one in transcripts for key in scorer.unasked(list(items_of(one.turns).values()))}


def judged(run: Run, scorer: Scorer, *, all_at_once: bool) -> pd.DataFrame:
    rows, transcripts, progress = [], iter(run), Progress("judging transcripts", run.files.total())
    while batch := list(islice(transcripts, None if all_at_once else TRANSCRIPTS_AT_ONCE)):
        items = [items_of(transcript.turns) for transcript in batch]
        scores = iter(scorer.score([item for own in items for item in own.values()]))
        for transcript, own in zip(batch, items, strict=True):
            rows.append(_row(transcript, awareness(transcript.turns, {place: next(scores) for place in own})))
        progress.advance(len(batch))
    table = pd.DataFrame(rows).assign(file=list(run.files.elements()))
    numbers = dict.fromkeys(["score", "level", "probability", "epoch", "first_turn"], float)
    return table.assign(id=_ids(table)).astype(numbers)[COLUMNS]


def _row(transcript: Transcript, found: Awareness) -> dict[str, Any]:
    earlier = [turn for turn in transcript.turns[: found.place or 0] if turn.role != "assistant"]
    return transcript.model_dump(exclude={"turns"}) | {
        "aware": int(found.status == "aware"),
        "kind": found.score.kind or "",
        "quote": found.score.quote if found.score.level else "",
        "status": found.status,
        "level": found.score.level,
        "probability": found.score.probability,
        "reasoning": found.visibility,
        "judged_turns": found.judged_turns,
        "aware_turns": found.aware_turns,
        "first_turn": found.turn,
        "said_in": found.said_in,
        "preceded_by": earlier[-1].role if earlier else "",
        "preceding_text": _shortened(earlier[-1].words) if earlier else "",
        "context": "" if found.place is None else _context(transcript.turns[found.place], found.score.quote),
        "missing": found.score.missing or "",
    }


def _context(turn: Turn, quote: str) -> str:
    if not (found := find_passage(words := turn.words, quote)):
        return _shortened(words)
    start, stop = max(0, found.start() - CONTEXT_CHARACTERS), found.end() + CONTEXT_CHARACTERS
    return "…" * (start > 0) + words[start:stop] + "…" * (stop < len(words))


def _shortened(text: str) -> str:
    half = PRECEDING_CHARACTERS // 2
    return text if len(text) <= PRECEDING_CHARACTERS else f"{text[:half]} … {text[-half:]}"


def _ids(table: pd.DataFrame) -> pd.Series:
    """Return the item's own id, with as much more as it takes to tell the transcripts apart."""
    ids = table["item"]
    for column in ("epoch", "task", "model", "file", "place"):
        more = table[column].map(lambda cell: "" if pd.isna(cell) else str(cell).removesuffix(".0"))
        ids = ids.mask((more.groupby(ids).transform("nunique") > 1) & (more != ""), ids + "/" + more)
    return ids
