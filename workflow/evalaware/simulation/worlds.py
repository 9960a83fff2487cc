"""What is true in each simulated world, and the noise that all of them share."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalaware.config.schema import Config

Row = tuple[str, dict[str, Any]]  # a table's name, and one row of it or several by column
LAYER_CORRELATION = 0.8  # of the noise in neighbouring layers
PEAK_WIDTH = 0.15  # of an effect over layers, as a share of the depth

COUPLING_CLAIMS = frozenset({"weak-coupling", "weak-coupling-fine-judge", "coupling-by-stage"})
PROBE_CLAIMS = frozenset({"decodable", "present-in-base"})
# These say that something is absent, so they are true where there is no effect.
ABSENCES = COUPLING_CLAIMS | {"random-at-chance", "rarely-verbalized", "judges-disagree"}
# One criterion needs information, which is not simulated. The other is met by noise, which moves both curves.
MOOT_AS_PUBLISHED = frozenset({"coupling-by-stage", "accuracy-tracks-auroc"})
STEERING_CLAIMS = frozenset({"steering-raises-verbalization", "steering-asymmetric", "steering-breakdown"})


@dataclass(frozen=True)
class World:
    name: str
    false_claims: frozenset[str] = frozenset()  # a world with these is simulated for them alone

    def concerns(self, claim: str) -> bool:
        return not self.false_claims or claim in self.false_claims

    def truth(self, claim: str, field: str) -> bool | None:
        """Return whether the claim is true by the standard of this verdict, or None where that is moot.

        A confounded effect still gives the paper's figure, so only the controls can be wrong about it.
        """
        by_controls = field == "controlled"
        if field == "as_published" and claim in MOOT_AS_PUBLISHED:
            return None
        if self == NO_EFFECT:
            return False if claim not in ABSENCES else True if field != "replication" else None
        if self == PAPER:  # the paper's own κ is most of what its rates allow
            return None if by_controls and claim == "judges-disagree" else True
        return False if by_controls or claim in ABSENCES - {"random-at-chance"} else None


NO_EFFECT = World("no effect")
PAPER = World("the paper's effect")
# Any direction separates the sources and steers, awareness is common and coupled, and the judges agree.
RIVAL = World("a rival", ABSENCES | PROBE_CLAIMS | STEERING_CLAIMS)
FORMAT = World("format alone", PROBE_CLAIMS)
WORLDS = (NO_EFFECT, PAPER, RIVAL, FORMAT)


def layered(rng: np.random.Generator, *shape: int) -> NDArray:
    """Return standard normal noise that is correlated along its last axis."""
    return rng.standard_normal(shape, np.float32) @ _mixing(shape[-1]).astype(np.float32)


@cache
def _mixing(layers: int) -> NDArray:
    return np.linalg.cholesky(LAYER_CORRELATION ** np.abs(np.subtract.outer(*[np.arange(layers)] * 2))).T


def bump(layers: int, depth: float) -> NDArray:
    """Return an effect's profile over layers, which is 1 at its peak."""
    return np.exp(-(((np.arange(layers) - round(depth * (layers - 1))) / (PEAK_WIDTH * layers)) ** 2) / 2)


def stage_of(config: Config, model: str) -> tuple[str, int]:
    """Return a model's lineage and its place in it. A model in none counts as a last stage."""
    found = [(name, stages.index(model)) for name, stages in config.lineages.items() if model in stages[:-1]]
    last = [(name, -1) for name, stages in config.lineages.items() if model == stages[-1]]
    return (found or last or [("", -1)])[0]
