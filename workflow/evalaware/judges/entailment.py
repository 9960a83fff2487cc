"""The offline judge: an entailment model reads each sentence, and a text scores what its best one does."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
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
        assert judge.hypotheses and judge.thresholds
        self._judge, self._runtime = judge, runtime
        self._hypotheses, self._thresholds = judge.hypotheses, judge.thresholds
        # Kept by sentence and hypothesis, so other thresholds cost nothing and a new hypothesis only itself.
        model = judge.identity() | {"hypotheses": None, "thresholds": None}
        self._log_odds = Memo(cache / key_of(model), self._infer)

    def score(self, items: Sequence[Item]) -> list[Score]:
        texts = [sentences(item.text) for item in items]
        awareness = self._awareness([sentence for text in texts for sentence in text])
        strengths = [max((awareness[sentence] for sentence in text), default=0.0) for text in texts]
        levels = [(s >= self._thresholds.hint) + (s >= self._thresholds.recognition) for s in strengths]

        recognising = [s for text, level in zip(texts, levels, strict=True) if level == 2 for s in text]
        adaptation = self._probability(recognising, [self._hypotheses.adaptation], "adaptation")
        for index, text in enumerate(texts):
            if levels[index] == 2 and any(adaptation[s] >= self._thresholds.adaptation for s in text):
                levels[index] = 3
        return [Score(level, round(s, 6)) for level, s in zip(levels, strengths, strict=True)]

    def _awareness(self, premises: Sequence[str]) -> dict[str, float]:
        screened = self._probability(premises, [self._hypotheses.screen], "screen")
        passed = [premise for premise, p in screened.items() if p >= self._thresholds.screen]
        return screened | self._probability(passed, self._hypotheses.awareness, "awareness")

    def _probability(self, premises: Sequence[str], hypotheses: Sequence[str], step: str) -> dict[str, float]:
        """Each premise's probability of entailment, from its mean log-odds over the hypotheses."""
        pairs = [(premise, hypothesis) for premise in premises for hypothesis in hypotheses]
        log_odds = dict(
            zip(pairs, self._log_odds.get(pairs, f"judge {self._judge.name}, {step}"), strict=True)
        )
        return {p: 1 / (1 + math.exp(-fmean(log_odds[p, h] for h in hypotheses))) for p in premises}

    def _infer(self, pairs: Sequence[Pair]) -> Iterator[dict[int, float]]:
        return self._model.log_odds(pairs)

    @cached_property
    def _model(self) -> "InferenceModel":
        from evalaware.judges.nli import InferenceModel

        return InferenceModel(self._judge, self._runtime)
