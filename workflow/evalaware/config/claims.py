"""A claim as `conf/claims.yaml` declares it, and the paper that it is compared with."""

from typing import Any

from evalaware.config.base import Settings


class Reported(Settings):
    text: str
    where: str
    values: dict[str, float] = {}
    at_least: float | None = None
    at_most: float | None = None


class Claim(Settings):
    reported: Reported
    criterion: dict[str, Any]
    control: dict[str, float] = {}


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
