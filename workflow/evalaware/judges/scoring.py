"""The one entry to every judge. Importing it loads no model library."""

import functools
from collections.abc import Sequence
from pathlib import Path

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.judges.memo import Memo, Pair
from evalaware.judges.score import NO_SIGN, Item, Score
from evalaware.store.keys import key_of

__all__ = ["Item", "Score", "Scorer"]


class Scorer:
    """Scores texts with one judge, keeping the work under `cache`. A model loads when first needed."""

    def __init__(self, judge: Judge, cache: Path, runtime: Runtime) -> None:
        loaded = functools.cache(lambda: judge.load(cache, runtime))
        folder = cache / key_of(judge.identity() | dict.fromkeys(judge.applied_to_answers))
        self.judge, self._memo = judge, Memo(folder, lambda pairs: loaded()(pairs), judge.is_void)

    def score(self, items: Sequence[Item]) -> list[Score]:
        """A blank text shows no sign of anything, so no judge is asked about it."""
        written = [item for item in dict.fromkeys(items) if item.text.strip()]
        scores = dict(zip(written, self.judge.score(written, self._memo), strict=True))
        return [scores.get(item, NO_SIGN) for item in items]

    def unasked(self, items: Sequence[Item]) -> dict[str, Pair]:
        """Return the requests to a chat model that scoring these would make, by their keys."""
        return self._memo.lacking(self.judge.requests([item for item in items if item.text.strip()]))
