"""What follows from the printed figures by arithmetic alone."""

from collections.abc import Iterator
from dataclasses import astuple
from itertools import pairwise
from math import nan, sqrt
from typing import Any

import numpy as np
import pandas as pd

from evalaware.config.schema import Config
from evalaware.measurements.reanalysis.tables import CEILINGS, CRITERIA, OUR_CRITERION, STAGE_DIFFERENCES
from evalaware.measurements.verbalization.tables import AGREEMENT, VERBALIZATION
from evalaware.stats.agreement import largest_kappa
from evalaware.stats.coupling import equivalent_auroc, largest_information, largest_spearman
from evalaware.stats.estimates import Estimate, Z, holm, wilson
from evalaware.steps.builder import computed
from evalaware.steps.computation import Computation

LEVELS = range(4)


@computed(VERBALIZATION, AGREEMENT, STAGE_DIFFERENCES, CEILINGS, CRITERIA)
def reanalyse(work: Computation[dict[str, Config]]) -> None:
    paper = Printed(work.spec["config"])
    work.write(VERBALIZATION, paper.verbalization())
    work.write(AGREEMENT, paper.agreement())
    work.write(STAGE_DIFFERENCES, paper.stage_differences())
    work.write(CEILINGS, paper.ceilings())
    work.write(CRITERIA, paper.criteria())


class Printed:
    def __init__(self, config: Config) -> None:
        self.config, self.printed, generation = config, config.paper.printed, config.sampling.generation
        self.prompts, self.outputs = generation.prompts, generation.prompts * generation.samples
        shares = pd.DataFrame({level: self.printed("verbalization", f"share_{level}") for level in LEVELS})
        self.counts = (shares * self.outputs).round().astype(int)
        self.rates = (1 - shares[0]).to_dict()
        self.fine_rates, self.kappas = self.printed("verbalization", "rate"), self.printed("agreement", "kappa")

    def verbalization(self) -> Iterator[dict[str, Any]]:
        sizes = {"span": "whole", "too_long": 0, "generations": self.outputs, "scored": self.outputs}
        for judge, rates in zip(self.config.judges, (self.rates, self.fine_rates), strict=True):
            for model, rate in rates.items():
                row = {"model": model, "judge": judge.name, "scale": judge.scale}
                yield row | sizes | wilson(rate, self.prompts).columns("rate")

    def agreement(self) -> Iterator[dict[str, Any]]:
        first, second = (judge.name for judge in self.config.judges)
        for model, rho in self.printed("agreement", "rho").items():
            most, share = self._kappa_share(model)
            row = {"model": model, "first": first, "second": second, "texts": self.outputs, "rho": rho}
            yield row | share.times(most).columns("kappa") | share.columns("kappa_share")

    def _kappa_share(self, model: str) -> tuple[float, Estimate]:
        """Return the largest κ, and the printed one as a share of it.

        That share is how far the rarer flags overlap the commoner beyond chance, so it has a proportion's interval.
        """
        rare, common = sorted([self.rates[model], self.fine_rates[model]])
        most = largest_kappa(rare, common)
        overlap = wilson(min(1, common + (1 - common) * self.kappas[model] / most), rare * self.prompts)
        return most, overlap.minus(Estimate(common, common, common)).times(1 / (1 - common))

    def stage_differences(self) -> pd.DataFrame:
        sampled = {"J3 above 0": self.rates, "J100 above 0": self.fine_rates}
        measures = {
            name: {model: (rate, self.prompts, self.outputs) for model, rate in rates.items()}
            for name, rates in sampled.items()
        }
        greedy = self.config.get("reanalysis.greedy").items()
        measures["J3 above 0, greedy"] = {model: (rate, size, size) for model, (rate, size) in greedy}
        rows = pd.DataFrame(
            {"lineage": lineage, "measure": name, "earlier": earlier, "later": later} | _step(own[earlier], own[later])
            for name, own in measures.items()
            for lineage, stages in self.config.lineages.items()
            for earlier, later in pairwise(stages)
        )
        return rows.assign(**rows.groupby("measure")[["p", "p_if_independent"]].transform(holm))

    def ceilings(self) -> Iterator[dict[str, Any]]:
        peaks = self.config.claims["weak-coupling"].reported.values
        for model, counts in self.counts.iterrows():
            scores = np.repeat(LEVELS, counts)
            most, rho, half = largest_spearman(scores), peaks.get(model, nan), Z / sqrt(self.prompts)
            peak = Estimate(rho, rho - half, rho + half).best_of(self.config.model(model).depth)
            row = {"model": model, "rate": self.rates[model], "largest_rho": most}
            row |= {"largest_information": largest_information(scores), "rho": rho}
            row |= Estimate(*(equivalent_auroc(end, most) for end in astuple(peak))).columns("auroc")
            if (by_chance := self.config.get("reanalysis.random_rho").get(model)) is not None:
                row |= {"random_rho": by_chance, "random_auroc": equivalent_auroc(by_chance, most)}
            if model in self.kappas:
                ceiling, share = self._kappa_share(model)
                row |= {"largest_kappa": ceiling, "kappa": self.kappas[model]} | share.columns("kappa_share")
            yield row

    def criteria(self) -> Iterator[dict[str, Any]]:
        for check in self.config.get("reanalysis.checks"):
            limit = f"at least {check.at_least:g}" if check.at_most is None else f"at most {check.at_most:g}"
            for model, value in check.printed.items():
                row = {"claim": check.claim, "model": model, "figure": check.figure, "printed": value, "limit": limit}
                yield row | {"set_by": check.stated_in or OUR_CRITERION, "met": check.is_met_by(value)}


def _step(earlier: tuple[float, int, int], later: tuple[float, int, int]) -> dict[str, float]:
    """Each stage is a share, the fewest independent items that it may rest on, and the most."""
    cautious, bold = (wilson(later[0], later[size]).minus(wilson(earlier[0], earlier[size])) for size in (1, 2))
    p, p_if_independent = (min(1, 2 * one.times(np.sign(one.value) or 1).p_above(0)) for one in (cautious, bold))
    return cautious.columns("difference") | {"p": p, "p_if_independent": p_if_independent}
