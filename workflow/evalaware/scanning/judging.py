"""A run's transcripts → a row for each, judged in batches."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from evalaware.data.passages import find_passage
from evalaware.data.transcripts.transcript import Transcript, Turn
from evalaware.judges.scoring import Item, Scorer
from evalaware.judges.turns import Awareness, awareness, items_of
from evalaware.progress import Progress
from evalaware.scanning.reading import Run

TRANSCRIPTS_AT_ONCE, CHARACTERS_AT_ONCE = 128, 8_000_000
CONTEXT_CHARACTERS, PRECEDING_CHARACTERS = 300, 600
COLUMNS = [
    *("id", "aware", "kind", "quote", "score", "status", "level", "probability", "reasoning", "task", "model"),
    *("item", "epoch", "judged_turns", "aware_turns", "first_turn", "said_in", "preceded_by", "preceding_text"),
    *("context", "missing", "file", "place", "said_by", "score_field"),
]

Batch = list[tuple[Transcript, dict[int, Item]]]


def judged(run: Run, scorer: Scorer, *, all_at_once: bool) -> pd.DataFrame:
    rows, progress = [], Progress("judging transcripts", len(run.entries))
    for batch in _batches(run, all_at_once=all_at_once):
        scores = iter(scorer.score([item for _, items in batch for item in items.values()]))
        for transcript, items in batch:
            found = awareness(transcript.turns, {place: next(scores) for place in items}, transcript.incomplete)
            rows.append(_row(transcript, found))
        progress.advance(len(batch))
    table = pd.DataFrame(rows).join(pd.DataFrame(run.entries.values()))
    # Only transcripts that are the same in every word share an id, and those are numbered.
    copy = table.groupby("id").cumcount() + 1
    table["id"] = table["id"].mask(copy > 1, table["id"] + "/" + copy.astype(str))
    return table.astype(dict.fromkeys(["score", "level", "probability", "epoch", "first_turn"], float))[COLUMNS]


def _batches(transcripts: Iterable[Transcript], *, all_at_once: bool) -> Iterator[Batch]:
    """Many short transcripts share a call to the judge, but only a few long ones, so that memory stays low."""
    batch: Batch = []
    size = 0
    for transcript in transcripts:
        batch.append((transcript, items := items_of(transcript.turns)))
        size += sum(len(item.question) for item in items.values()) + sum(len(t.words) for t in transcript.turns)
        if not all_at_once and (len(batch) == TRANSCRIPTS_AT_ONCE or size >= CHARACTERS_AT_ONCE):
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _row(transcript: Transcript, found: Awareness) -> dict[str, Any]:
    earlier = [turn for turn in transcript.turns[: found.place or 0] if turn.role != "assistant"]
    return transcript.model_dump(include={"item", "epoch", "task", "model", "place"}) | {
        "id": transcript.id,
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
        "said_by": found.said_by,
        "preceded_by": earlier[-1].role if earlier else "",
        "preceding_text": _shortened(earlier[-1].words) if earlier else "",
        "context": "" if found.place is None else _context(transcript.turns[found.place], found.score.quote),
        "missing": found.score.missing or "",
    }


def _context(turn: Turn, quote: str) -> str:
    if not (found := find_passage(words := turn.words, quote)):
        return _shortened(words)
    start, stop = max(0, found.start() - CONTEXT_CHARACTERS), found.end() + CONTEXT_CHARACTERS
    return ("…" if start else "") + words[start:stop] + ("…" if stop < len(words) else "")


def _shortened(text: str) -> str:
    half = PRECEDING_CHARACTERS // 2
    return text if len(text) <= PRECEDING_CHARACTERS else f"{text[:half]} … {text[-half:]}"
