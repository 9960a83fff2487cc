"""The one entry to every judge. Importing it loads no model library."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.judges.cascade import CascadeJudge
from evalaware.judges.chat import ChatJudge, api_key
from evalaware.judges.classifier import ClassifierJudge
from evalaware.judges.entailment import EntailmentJudge
from evalaware.judges.keyword import KeywordJudge
from evalaware.judges.score import NO_SIGN, Item, Score

__all__ = ["Item", "Score", "Scorer", "check_ready"]


class _Method(Protocol):
    def score(self, items: Sequence[Item]) -> list[Score]: ...


class Scorer:
    """Scores texts with one judge, keeping the work under `cache`. A model loads when first needed."""

    def __init__(self, judge: Judge, cache: Path, runtime: Runtime) -> None:
        self._method: _Method
        if judge.kind == "keyword":
            self._method = KeywordJudge()
        elif judge.kind == "classifier":
            self._method = ClassifierJudge(judge, cache, runtime)
        elif judge.kind == "cascade":
            self._method = CascadeJudge(judge, cache, runtime)
        elif judge.kind == "entailment":
            self._method = EntailmentJudge(judge, cache, runtime)
        else:
            self._method = ChatJudge(judge, cache, runtime)

    def score(self, items: Sequence[Item]) -> list[Score]:
        """A blank text shows no sign of anything, so no judge is asked about it."""
        written = [item for item in dict.fromkeys(items) if item.text.strip()]
        scores = dict(zip(written, self._method.score(written), strict=True))
        return [scores.get(item, NO_SIGN) for item in items]

    def unasked(self, items: Sequence[Item]) -> set[str]:
        """Return a key for each request to a chat model that scoring these would make."""
        written = [item for item in items if item.text.strip()]
        return self._method.unasked(written) if isinstance(self._method, ChatJudge) else set()


def check_ready(judge: Judge) -> None:
    """Raise UserError now for what would stop the judge after hours of generation."""
    judge.read_rubric()
    if judge.kind == "api":
        api_key(judge)
