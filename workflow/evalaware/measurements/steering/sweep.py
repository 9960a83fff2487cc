"""The steered generations that the sweep and its controls share."""

from functools import cache
from typing import Any

from evalaware.config.schema import Config
from evalaware.steps.cells import UNSTEERED, Cell, sweep_cells
from evalaware.steps.generation import DecodingSpec, decoding, generations
from evalaware.steps.judging import with_judgments
from evalaware.steps.prompts import Selection, select_for_generation
from evalaware.steps.subject import Subject
from evalaware.steps.task import Task


def swept_cells(subject: Subject) -> list[Cell]:
    return sweep_cells(*subject.config.sweep(subject.model))


@cache
def steering_prompts(subject: Subject) -> Selection:
    return select_for_generation(subject.config, subject.config.steering.prompts)


def steering_decoding(config: Config) -> DecodingSpec:
    return decoding(config, config.steering.max_new_tokens, config.steering.temperature)


@cache
def judged_sweep(subject: Subject) -> dict[str, list[Task[Any]]]:
    """Return the unsteered baseline and every swept cell, as generations and their judgments."""
    prompts, settings = steering_prompts(subject), steering_decoding(subject.config)
    baseline, swept = (generations(subject, "steer", prompts, c, settings) for c in ([UNSTEERED], swept_cells(subject)))
    return with_judgments(subject, baseline + swept)
