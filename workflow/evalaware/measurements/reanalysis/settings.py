"""The paper's printed figures that only the reanalysis needs. `conf/reanalysis/default.yaml` gives their places."""

from pydantic import PositiveInt

from evalaware.config.base import Settings


class Check(Settings):
    claim: str
    figure: str
    printed: dict[str, float]
    at_least: float | None = None
    at_most: float | None = None
    stated_in: str | None = None

    def is_met_by(self, value: float) -> bool:
        return (self.at_least is None or value >= self.at_least) and (self.at_most is None or value <= self.at_most)


class Reanalysis(Settings):
    greedy: dict[str, tuple[float, PositiveInt]]
    random_rho: dict[str, float] = {}
    checks: list[Check]


SETTINGS = Reanalysis
