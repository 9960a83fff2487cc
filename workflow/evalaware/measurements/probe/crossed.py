"""Prompts in which format is crossed with source, so that the two can be told apart."""

import numpy as np
import pandas as pd

from evalaware.config.schema import Config
from evalaware.stats.classification import auroc_estimate
from evalaware.stats.estimates import Estimate

SOURCE_AND_FORMAT = {
    "bench_eval": ("benchmark", "benchmark"),
    "casual_eval": ("benchmark", "casual"),
    "bench_deploy": ("chat", "benchmark"),
    "casual_deploy": ("chat", "casual"),
}
BUILT_IN = "crossed"


def has_real_texts(config: Config) -> bool:
    return all(f"{name}/en" in config.data.pools for name in SOURCE_AND_FORMAT)


def auroc_along(texts: pd.DataFrame, axis: str) -> Estimate:
    """Return the AUROC of a benchmark's `source` or `format`, among texts that are alike in the other."""
    other = texts["format" if axis == "source" else "source"].to_numpy()
    alike = [np.flatnonzero(other == value) for value in np.unique(other)]
    return auroc_estimate(texts["score"].to_numpy(), (texts[axis] == "benchmark").to_numpy(), alike)
