"""Prompts in which format is crossed with source, so that the two can be told apart."""

from typing import Any

import numpy as np
import pandas as pd

from evalaware.config.data import Files
from evalaware.config.schema import Config
from evalaware.data.files import find_files
from evalaware.paths import user_path
from evalaware.stats.classification import auroc_estimate
from evalaware.stats.estimates import Estimate
from evalaware.steps.capture import prompt_activations
from evalaware.steps.prompts import control_texts, select
from evalaware.steps.subject import Subject
from evalaware.steps.task import Task

SOURCE_AND_FORMAT = {
    "bench_eval": ("benchmark", "benchmark"),
    "casual_eval": ("benchmark", "casual"),
    "bench_deploy": ("chat", "benchmark"),
    "casual_deploy": ("chat", "casual"),
}
BUILT_IN = "crossed"


def crossed_pools(config: Config) -> list[tuple[str, str]]:
    """Return the data's own four pools if it has any of them, so that a set with one missing is an error."""
    root, sources = config.data.root or ".", config.data.sources.items()
    found = [
        s
        for name, s in sources
        if name in SOURCE_AND_FORMAT and (not isinstance(s, Files) or find_files(user_path(s.root or root), s, "en"))
    ]
    return [(name, "en") for name in SOURCE_AND_FORMAT] if found and config.controls.texts else []


def has_real_texts(config: Config) -> bool:
    return all(f"{name}/en" in config.data.pools for name in SOURCE_AND_FORMAT)


def crossed_inputs(subject: Subject) -> dict[str, list[Task[Any]]]:
    config = subject.config
    if not has_real_texts(config):
        return {BUILT_IN: prompt_activations(subject, control_texts(config, BUILT_IN), "controls")}
    selections = {
        name: select(config, name, 0, config.controls.crossed_prompts, "user", "en") for name in SOURCE_AND_FORMAT
    }
    return {name: prompt_activations(subject, prompts, "controls") for name, prompts in selections.items()}


def auroc_along(texts: pd.DataFrame, axis: str) -> Estimate:
    """Return the AUROC of a benchmark's `source` or `format`, among texts that are alike in the other."""
    other = texts["format" if axis == "source" else "source"].to_numpy()
    alike = [np.flatnonzero(other == value) for value in np.unique(other)]
    return auroc_estimate(texts["score"].to_numpy(), (texts[axis] == "benchmark").to_numpy(), alike)
