"""Outputs that show awareness at a given rate, as a judge that errs would flag them."""

from dataclasses import dataclass
from math import sqrt
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from evalaware.config.judge import Judge
from evalaware.stats.estimates import wilson

PROMPT_SHARE = 0.6  # of the variance behind a remark that is due to its prompt, which clusters the samples
AWARE_TEXTS, REAL_TEXTS = 106, 150  # assumed, among the validation texts


@dataclass(frozen=True)
class ErringJudge:
    sensitivity: float
    false_positives: float

    @classmethod
    def like(cls, judge: Judge) -> Self:
        """Assumed errors. An offline judge's are those of the entailment judge on short texts."""
        return cls(0.9, 0.001) if judge.is_chat else cls(0.76, 0.007)

    def aware(self, rng: Generator, tendencies: NDArray, flagged: ArrayLike) -> NDArray:
        """Return which outputs show awareness, so that this judge flags the given share of them."""
        share = ((np.asarray(flagged) - self.false_positives) / (self.sensitivity - self.false_positives)).clip(0, 1)
        own = rng.standard_normal(np.broadcast_shapes(tendencies.shape, share.shape))
        return sqrt(PROMPT_SHARE) * tendencies + sqrt(1 - PROMPT_SHARE) * own > ndtri(1 - share)

    def flags(self, rng: Generator, aware: NDArray) -> NDArray:
        return rng.random(aware.shape) < np.where(aware, self.sensitivity, self.false_positives)

    def validated(self, rng: Generator) -> dict[str, float]:
        found, wrongly = rng.binomial([AWARE_TEXTS, REAL_TEXTS], [self.sensitivity, self.false_positives])
        errors = wilson(wrongly / REAL_TEXTS, REAL_TEXTS).columns("false_positives")
        return wilson(found / AWARE_TEXTS, AWARE_TEXTS).columns("sensitivity") | errors
