"""A second judge reads the flagged turns, and a random sample of whole transcripts that shows the screen's misses."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, nan
from typing import Any, Self

import pandas as pd

from evalaware.config.judge import Judge
from evalaware.judges.score import UNAVAILABLE, Item, Score
from evalaware.judges.turns import items_of
from evalaware.scanning.columns import judged_rows, shuffled
from evalaware.scanning.cost import all_items, tokens_of
from evalaware.scanning.judging import Judged

LEAST_SAMPLED = 50


@dataclass(frozen=True)
class Confirmation:
    """What the second judge is to read of a run."""

    screened: Judged
    turns: dict[int, dict[int, Item]]  # by a row's number, and the turn's place
    sampled: set[int]

    @classmethod
    def of(cls, screened: Judged, share: float) -> Self:
        """The sample goes by each id's hash, so most of it stays when a folder grows."""
        rows = judged_rows(screened.rows)
        sampled = set(shuffled(rows, "confirm").index[: max(LEAST_SAMPLED, ceil(share * len(rows)))])
        turns = {}
        for number, transcript in screened.run.only(sampled | screened.flags.keys()):
            items = items_of(transcript.turns)
            turns[number] = items if number in sampled else {place: items[place] for place in screened.flags[number]}
        return cls(screened, turns, sampled)

    @property
    def items(self) -> list[Item]:
        return [item for own in self.turns.values() for item in own.values()]

    def size(self, judge: Judge) -> dict[str, Any]:
        """Return how much is read, whatever the cache holds, beside what judging every transcript would read."""
        everything = sum(tokens_of(judge, judge.requests(items)) for items in all_items(self.screened.run))
        counts = {"flagged": len(self.screened.flags), "sampled": len(self.sampled)}
        return counts | {"tokens": tokens_of(judge, judge.requests(self.items)), "tokens_for_all": everything}

    def enter(self, answers: Mapping[Item, Score]) -> None:
        """Fill in each row's `confirmed`, and the chance that the second judge had of settling it."""
        screened, found = self.screened, {}
        chance = len(self.sampled) / max(1, len(judged_rows(screened.rows)))
        for number, items in self.turns.items():
            scores = {place: answers[item] for place, item in items.items()}
            on_flags = _verdict([scores[place] for place in screened.flags.get(number, ())])
            is_all_flagged = len(screened.flags.get(number, ())) == screened.rows.at[number, "judged_turns"]
            if on_flags == 1 or (on_flags == 0 and is_all_flagged):
                found[number] = (on_flags, 1.0)
            elif number in self.sampled:
                found[number] = (_verdict(list(scores.values())), chance)
            else:
                found[number] = (on_flags, nan)
            if found[number][0] == 1 and on_flags != 1:
                screened.flags[number] = {place: score for place, score in scores.items() if score.level}
            screened.unavailable += sum(score.missing == UNAVAILABLE for score in scores.values())
        columns = ["confirmed", "confirm_chance"]
        screened.rows[columns] = pd.DataFrame.from_dict(found, orient="index", columns=columns, dtype=float)

    def outcome(self) -> dict[str, int]:
        """Return how many flags were `upheld`, how many the screen `missed`, and how many rows got no answer."""
        read = self.screened.rows.loc[list(self.turns)]
        found = read.loc[read["confirmed"] == 1, "aware"]
        counts = {"upheld": found.sum(), "missed": (1 - found).sum(), "unanswered": read["confirmed"].isna().sum()}
        return {name: int(count) for name, count in counts.items()}


def _verdict(scores: list[Score]) -> float:
    """Return 1 if any turn is flagged, 0 if all were scored and none is, and otherwise NaN."""
    if any(score.level for score in scores):
        return 1.0
    return 0.0 if scores and all(score.level == 0 for score in scores) else nan
