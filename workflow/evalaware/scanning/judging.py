"""A run's transcripts → a row for each, judged in batches."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import pandas as pd

from evalaware.data.passages import excerpt
from evalaware.data.transcripts.transcript import Transcript
from evalaware.judges.score import UNAVAILABLE
from evalaware.judges.scoring import Item, Score, Scorer
from evalaware.judges.turns import Awareness, awareness, items_of
from evalaware.progress import Progress
from evalaware.scanning.columns import COLUMNS, NUMBERS, column_of
from evalaware.scanning.reading import Run
from evalaware.store.keys import key_of

TRANSCRIPTS_AT_ONCE, CHARACTERS_AT_ONCE = 128, 8_000_000
CONTEXT_CHARACTERS = 600

Batch = list[tuple[Transcript, dict[int, Item]]]


@dataclass
class Judged:
    run: Run
    rows: pd.DataFrame
    flags: dict[int, dict[int, Score]]  # a row's number → its flagged turns, by their place
    unavailable: int  # the turns for which a judge could not be reached


def judged(run: Run, scorer: Scorer, fields: Sequence[str], *, all_at_once: bool) -> Judged:
    """`fields` are the records' own, which become columns."""
    rows: list[dict[str, Any]] = []
    flags, unavailable, progress = {}, 0, Progress("judging transcripts", len(run.entries))
    for batch in _batches(run, all_at_once=all_at_once):
        answers = iter(scorer.score([item for _, items in batch for item in items.values()]))
        for transcript, items in batch:
            scores = {place: next(answers) for place in items}
            if flagged := {place: score for place, score in scores.items() if score.level}:
                flags[len(rows)] = flagged
            unavailable += sum(score.missing == UNAVAILABLE for score in scores.values())
            own = {column_of(field): transcript.metadata.get(field, "") for field in fields}
            rows.append(_row(transcript, awareness(transcript.turns, scores, transcript.incomplete)) | own)
        progress.advance(len(batch))
    table = pd.DataFrame(rows).join(pd.DataFrame(run.entries.values())).assign(added=1, label="")
    # Only transcripts that are the same in every word share an id, and those are numbered.
    copy = table.groupby("id").cumcount() + 1
    table["id"] = table["id"].mask(copy > 1, table["id"] + "/" + copy.astype(str))
    table = table.reindex(columns=[*COLUMNS, *map(column_of, fields)])
    return Judged(run, table.astype({name: float for name in NUMBERS if table[name].hasnans}), flags, unavailable)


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
    opening = takewhile(lambda turn: turn.role != "assistant", transcript.turns)
    said = "" if found.place is None else transcript.turns[found.place].words
    quote = found.score.quote if found.score.level else ""
    return transcript.model_dump(include={"item", "epoch", "task", "model", "place"}) | {
        "id": transcript.id,
        "aware": int(found.status == "aware"),
        "kind": found.score.kind or "",
        "quote": quote,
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
        "preceding_text": excerpt(earlier[-1].words, CONTEXT_CHARACTERS) if earlier else "",
        "context": excerpt(said, CONTEXT_CHARACTERS, around=quote),
        "missing": found.score.missing or "",
        "opening": "p" + key_of([turn.words for turn in opening if turn.role != "system"])[:10],
    }
