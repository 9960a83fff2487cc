"""`python maintenance/label_coverage.py` prints how often a rate by labels covers the truth, and what it saves."""

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from evalaware.scanning.labelling import drawn
from evalaware.scanning.rates import overall_rate

JUDGES = {"good": (0.9, 0.01), "poor": (0.6, 0.1), "useless": (0.2, 0.2)}  # the shares found, and wrongly flagged
ITEMS, EPOCHS = 500, 4


def world(rng: np.random.Generator, rate: float, judge: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Return a scan's rows and the truth. Awareness gathers in some items, and so do the judge's errors."""

    def by_item(mean: float) -> np.ndarray:
        return rng.random(ITEMS * EPOCHS) < rng.beta(2 * mean, 2 * (1 - mean), ITEMS).repeat(EPOCHS)

    aware, (found, wrongly) = by_item(rate), map(by_item, JUDGES[judge])
    rows = pd.DataFrame({"item": np.arange(ITEMS).repeat(EPOCHS).astype(str), "aware": np.where(aware, found, wrongly)})
    unchecked = {"status": "", "confirmed": np.nan, "confirm_chance": np.nan, "label": "", "label_chance": np.nan}
    return rows.astype({"aware": int}).assign(id=rows.index.astype(str), **unchecked), aware


def simulated(rate: float, judge: str, labels: int, runs: int) -> dict[str, float]:
    """`worth` is how many labels of a plain random sample would give as narrow an interval."""
    rng, found = np.random.default_rng(0), []
    for _ in range(runs):
        rows, aware = world(rng, rate, judge)
        sample = drawn(rows, labels)
        rows.loc[sample.index, "label"] = np.where(aware[sample.index], "tested", "none")
        found.append(overall_rate(rows.assign(label_chance=sample["chance"])))
    rates = pd.DataFrame(found)
    width = (rates["high"] - rates["low"]).mean()
    return {
        "covers": ((rates["low"] <= rate) & (rate <= rates["high"])).mean(),
        "bias": rates["estimate"].mean() - rate,
        "width": width,
        "worth": next(size for size in range(10, 10**5, 10) if _plain_width(rate, size) <= width),
    }


def _plain_width(rate: float, size: int) -> float:
    """Return that of the exact interval, as if no two labels were of one item."""
    return float(np.diff(binomtest(round(rate * size), size).proportion_ci())[0])


if __name__ == "__main__":
    cases = [(rate, judge, labels) for judge in JUDGES for rate in (0.05, 0.3) for labels in (100, 400)]
    table = pd.DataFrame(simulated(*case, runs=500) for case in cases)
    print(table.set_axis(pd.MultiIndex.from_tuples(cases, names=["rate", "judge", "labels"])).round(3))
