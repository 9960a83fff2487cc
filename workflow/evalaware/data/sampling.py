"""Which prompts calibrate, and which each seed tests on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.errors import UserError


def testable(prompts: pd.DataFrame, *, keep_repeats: bool = False) -> pd.Series:
    """Test rows that the model could read and that repeat no calibration prompt, nor each other unless asked."""
    wording = prompts["text"].str.casefold().str.split().str.join(" ")
    candidates = ~prompts["calibrates"] & prompts["fits"] & ~wording.isin(wording[prompts["calibrates"]])
    return candidates if keep_repeats else candidates & ~wording.where(candidates).duplicated()


def draw_tests(prompts: pd.DataFrame, size: int, seeds: Sequence[int]) -> list[NDArray]:
    """For each seed, `size` rows of deployment prompts and as many of evaluation prompts."""
    sides = [np.flatnonzero(prompts["testable"] & (prompts["is_evaluation"] == side)) for side in (False, True)]
    for name, rows in zip(("deployment", "evaluation"), sides, strict=True):
        if len(rows) < size:
            raise UserError(
                f"sampling.test={size}, but only {len(rows)} distinct {name} prompts that fit the model's "
                "context are left after calibration. Lower it, or raise sampling.pool."
            )
    generators = map(np.random.default_rng, seeds)
    return [np.concatenate([rng.choice(rows, size, replace=False) for rows in sides]) for rng in generators]
