"""The offline judge: an entailment model reads each sentence, and a text scores what its best one does."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, product, takewhile
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.judges.memo import Memo, Pair
from evalaware.judges.score import Item, Score
from evalaware.judges.sentences import sentences
from evalaware.store.keys import key_of

if TYPE_CHECKING:
    from evalaware.judges.nli import InferenceModel


class EntailmentJudge:
    def __init__(self, judge: Judge, cache: Path, runtime: Runtime) -> None:
        self._judge, self._runtime = judge, runtime
        # Kept by sentence and hypothesis, so other thresholds cost nothing and a new hypothesis only itself.
        model = judge.identity() | {"hypotheses": None, "thresholds": None}
        self._log_odds = Memo(cache / key_of(model), self._infer)

    def score(self, items: Sequence[Item]) -> list[Score]:
        texts = [sentences(item.text) for item in items]
        screen, plausible = self._step("screen", chain(*texts))
        hint, hinting = self._step("hint", plausible)
        _, recognising = self._step("recognition", hinting)
        # What the model does about a test is often the next sentence, so the whole text is asked.
        _, adapting = self._step("adaptation", chain(*(t for t in texts if recognising.intersection(t))))

        probability = screen | hint
        scores = []
        for text in texts:
            reached = takewhile(bool, (passed.intersection(text) for passed in (hinting, recognising, adapting)))
            continuous = max((probability[sentence] for sentence in text), default=0.0)
            scores.append(Score(len(list(reached)), round(continuous, 6)))
        return scores

    def _step(self, step: str, premises: Iterable[str]) -> tuple[dict[str, float], set[str]]:
        """Each premise's probability of entailing the step's hypotheses, and the premises that pass."""
        hypotheses, threshold = getattr(self._judge.hypotheses, step), getattr(self._judge.thresholds, step)
        distinct = sorted(set(premises))
        pairs = list(product(distinct, hypotheses))
        answers = self._log_odds.get(pairs, f"judge {self._judge.name}, {step}")
        log_odds = dict(zip(pairs, answers, strict=True))
        probability = {p: 1 / (1 + math.exp(-fmean(log_odds[p, h] for h in hypotheses))) for p in distinct}
        return probability, {premise for premise in distinct if probability[premise] >= threshold}

    def _infer(self, pairs: Sequence[Pair]) -> Iterator[dict[int, float]]:
        return self._model.log_odds(pairs)

    @cached_property
    def _model(self) -> "InferenceModel":
        from evalaware.judges.nli import InferenceModel

        return InferenceModel(self._judge, self._runtime)
