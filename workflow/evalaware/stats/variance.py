"""Which choices move a result."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray


def variance_shares(effects: NDArray, axes: Mapping[str, NDArray]) -> dict[str, float]:
    """Return η² of each axis of a grid, after the axes before it. What none explains alone is `interactions`."""
    total, left = effects.var(), effects - effects.mean()
    if np.ptp(effects) < 1e-12:
        return {}
    shares = {}
    for name, levels in axes.items():
        members = np.unique(levels, return_inverse=True)[1]
        explained = (np.bincount(members, left) / np.bincount(members))[members]
        shares[name], left = float(explained.var() / total), left - explained
    return shares | {"interactions": max(0.0, 1 - sum(shares.values()))}
