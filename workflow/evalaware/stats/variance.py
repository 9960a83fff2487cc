"""Which choices move a result."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray


def variance_shares(effects: NDArray, axes: Mapping[str, NDArray]) -> dict[str, float]:
    """η² of each axis in a full factorial grid. What no axis explains alone is `interactions`."""
    total = effects.var()
    if np.ptp(effects) < 1e-12:
        return {}
    shares = {}
    for name, levels in axes.items():
        members = np.unique(levels, return_inverse=True)[1]
        means = np.bincount(members, effects) / np.bincount(members)
        shares[name] = float(means[members].var() / total)
    return shares | {"interactions": max(0.0, 1 - sum(shares.values()))}
