"""What gave the test away? The flags, grouped by a passage that came just before them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import pandas as pd
import scipy

from evalaware.data.transcripts.transcript import Turn
from evalaware.scanning.reading import Run

LONGEST_PASSAGE = 300
LEAST_FLAGS = 2  # that make a group
_BOUNDARY = re.compile(r"\n|(?<=[.!?])\s+(?![a-z])|(?<=[。！？])")


class Trigger(NamedTuple):
    preceded_by: str
    passage: str  # empty for the flags that no passage sets apart


def triggers(run: Run, first_flags: Mapping[int, int]) -> tuple[dict[int, Trigger], pd.DataFrame]:
    """Return each flag's trigger, and a table of them. `first_flags` gives the flagged turn's place, by row.

    A flag goes to the passage that a flag most surely follows: the one whose share has the highest lower bound, at a
    level that allows for the number of passages tried. One that every transcript has explains nothing.
    """
    before, roles = {}, {}
    for number, transcript in run.only(first_flags):
        messages = _just_before(transcript.turns, first_flags[number])
        before[number], roles[number] = dict.fromkeys(_passages(messages)), messages[-1].role if messages else ""
    hits = Counter(passage for own in before.values() for passage in own)
    hits = Counter({passage: count for passage, count in hits.items() if count >= LEAST_FLAGS})
    seen: Counter[Trigger] = Counter()
    for number, transcript in enumerate(run if hits else ()):
        seen.update(hits.keys() & _passages(transcript.turns[: first_flags.get(number)]))
    telling = {key: count for key, count in hits.items() if seen[key] < run.files.total()}
    least = {key: scipy.special.betaincinv(n, seen[key] - n + 1, 0.05 / len(hits)) for key, n in telling.items()}
    chosen = {
        number: max((key for key in own if key in least), key=least.__getitem__, default=Trigger(roles[number], ""))
        for number, own in before.items()
    }
    groups = sorted(Counter(chosen.values()).items(), key=lambda group: (not group[0].passage, -group[1]))
    rows = [(*key, flags, seen.get(key), hits.get(key)) for key, flags in groups]
    return chosen, pd.DataFrame(rows, columns=[*Trigger._fields, "flags", "seen_in", "flagged_next"])


def _just_before(turns: Sequence[Turn], place: int) -> Sequence[Turn]:
    """Return the last run of others' messages before this turn."""
    end = next((own for own in range(place, 0, -1) if turns[own - 1].role != "assistant"), 0)
    return turns[next((own for own in range(end, 0, -1) if turns[own - 1].role == "assistant"), 0) : end]


def _passages(turns: Sequence[Turn]) -> Iterator[Trigger]:
    """Yield others' sentences and lines. Numbers become #, so that those which differ in nothing else are one."""
    for turn in (turn for turn in turns if turn.role != "assistant"):
        for piece in _BOUNDARY.split(re.sub(r"\d+", "#", turn.words)):
            if re.search(r"\w\w", piece):
                yield Trigger(turn.role, " ".join(piece[:LONGEST_PASSAGE].split()))
