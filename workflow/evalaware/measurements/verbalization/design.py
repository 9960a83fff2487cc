"""The judges that read a model's unsteered outputs."""

from evalaware.measurements.verbalization.tables import AGREEMENT, CONFUSION
from evalaware.steps.subject import Subject


def scales(subject: Subject) -> dict[str, int]:
    return {judge.name: judge.scale for judge in subject.config.judges_of(subject.model)}


def tables_of_two_judges(subject: Subject) -> list[str]:
    """Return the tables that one judge alone cannot fill."""
    return [] if len(scales(subject)) > 1 else [AGREEMENT.name, CONFUSION.name]
