"""The flagged transcripts as the page shows them: grouped by their trigger, with the parts of a turn apart."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from evalaware.data.passages import excerpt, find_passage
from evalaware.data.transcripts.transcript import Transcript
from evalaware.judges.score import Score
from evalaware.scanning.judging import Judged
from evalaware.scanning.settings import Scan
from evalaware.scanning.triggers import Trigger

# The parts of all flagged turns share the first. Longer ones are cut around the quote.
MOST_CHARACTERS, LEAST_OF_EACH = 6_000_000, 300


def flag_groups(
    judged: Judged, triggers: Mapping[int, Trigger], table: pd.DataFrame, logs: Mapping[str, Path], settings: Scan
) -> list[dict[str, Any]]:
    """Return each row of the triggers' table with its flags as `shown`, and last those that were `rejected`.

    `logs` gives the path by which Inspect View knows each file.
    """
    rows = judged.rows.loc[sorted(judged.flags)]
    chosen = set(rows.groupby(["task", "model"]).cumcount().sort_values(kind="stable").index[: settings.shown])
    room = max(LEAST_OF_EACH, MOST_CHARACTERS // max(1, 3 * sum(len(judged.flags[number]) for number in chosen)))
    shown: dict[Trigger | None, list[dict[str, Any]]] = {}
    for number, transcript in judged.run.only(chosen):
        row = rows.loc[number].to_dict()
        turns = [
            _turn(transcript, place, score, room)
            | {"link": _link(settings.viewer, logs[row["file"]], transcript, place)}
            for place, score in judged.flags[number].items()
        ]
        shown.setdefault(triggers.get(number), []).append(row | {"turns": turns})
    groups = [
        row | {"shown": shown.get(Trigger(row["preceded_by"], row["passage"]))} for row in table.to_dict("records")
    ]
    return [group for group in [*groups, {"rejected": True, "shown": shown.get(None)}] if group["shown"]]


def _turn(transcript: Transcript, place: int, score: Score, room: int) -> dict[str, Any]:
    turn = transcript.turns[place]
    earlier = [other for other in transcript.turns[:place] if other.role != "assistant"][-1:]
    parts = {"Reasoning": turn.reasoning, "Reply": turn.text}
    parts["Tool calls"] = "\n\n".join(f"{call.name}: {call.arguments}" for call in turn.calls)
    return {
        "number": sum(other.role == "assistant" for other in transcript.turns[: place + 1]),
        "quote": score.quote,
        "before": [(other.role, excerpt(other.words, room)) for other in earlier],
        "parts": {name: list(_marked(text, score.quote, room)) for name, text in parts.items() if text.strip()},
    }


def _marked(text: str, passage: str, room: int) -> Iterator[str]:
    """Yield what comes before the passage, the passage, and the rest."""
    text = text if len(text) <= room else excerpt(text, room, around=passage)
    start, stop = found.span() if (found := find_passage(text, passage)) else (0, 0)
    yield from (text[:start], text[start:stop], text[stop:])


def _link(viewer: str, log: Path, transcript: Transcript, place: int) -> str:
    """Return the turn's address in Inspect View. Only an Inspect log gives its messages ids."""
    if not (message := transcript.turns[place].message_id):
        return ""
    file, item, message = (quote(part, safe="") for part in (log.as_posix(), transcript.item, message))
    return f"{viewer.rstrip('/')}/#/logs/{file}/samples/sample/{item}/{transcript.epoch}/transcript?message={message}"
