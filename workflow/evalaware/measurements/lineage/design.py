"""The stages of a lineage, and the cells on which their steering is compared."""

from collections.abc import Sequence

from evalaware.measurements.lineage.steering import shared_cells
from evalaware.steps.subject import Subject


def every_lineage(subject: Subject) -> list[str]:
    return list(subject.study.lineages)


def stages(subject: Subject) -> Sequence[str]:
    return subject.study.lineages[subject.wildcards["lineage"]]


def cells(subject: Subject) -> list[tuple[int, float]]:
    return shared_cells(subject.config, stages(subject)) if "steering" in subject.config.measurements else []
