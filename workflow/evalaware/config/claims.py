"""A claim as `conf/claims.yaml` declares it, and the paper that it is compared with."""

from math import nan
from typing import Any

from evalaware.config.base import Settings


class Reported(Settings):
    text: str
    where: str
    values: dict[str, float] = {}
    at_least: float | None = None
    at_most: float | None = None
    otherwise: float | None = None  # the figure if the claim were false, which a replication must exclude

    def figure(self, subject: str) -> float:
        """Return the paper's figure for this model or lineage, or else its bound for all."""
        return next((x for x in (self.values.get(subject), self.at_least, self.at_most) if x is not None), nan)

    @property
    def is_below_otherwise(self) -> bool:
        figures = [*self.values.values(), *([] if self.at_most is None else [self.at_most])]
        return any(self.otherwise is not None and figure < self.otherwise for figure in figures)


class Claim(Settings):
    reported: Reported
    criterion: dict[str, Any]
    control: dict[str, float] = {}
    about_models: list[str] = []  # it does not apply to a study that lacks one of these
    about_stages: int = 0  # nor to one whose longest lineage is shorter


class Figures(Settings):
    table: str
    where: dict[str, str | int] = {}
    columns: list[str]
    models: dict[str, list[float]]


class Paper(Settings):
    """What makes a run a replication, and which target holds each figure and table."""

    models: dict[str, str]
    datasets: dict[str, str]
    pairs: str
    judge: str
    seeds: int
    settings: dict[str, Any]
    figures: list[Figures]
    targets: dict[str, str]

    def printed(self, table: str, column: str, **where: Any) -> dict[str, float]:
        """Return one of the authors' figures for each model that has it."""
        return {
            model: values[figures.columns.index(column)]
            for figures in self.figures
            if figures.table == table and column in figures.columns and where.items() <= figures.where.items()
            for model, values in figures.models.items()
        }
