"""The probe's tables, from simulated scores. Random directions are simulated as AUROCs, since there are so many."""

from collections.abc import Iterator
from math import sqrt

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import ndtri

from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.measurements.lineage.measure import cosines, stability
from evalaware.measurements.probe.crossed import has_real_texts
from evalaware.measurements.probe.design import PLACEBOS
from evalaware.measurements.probe.measure import READOUTS, cross_fitted_summary, readout_gap
from evalaware.measurements.probe.tables import CROSS_FITTED
from evalaware.simulation.worlds import FORMAT, NO_EFFECT, PAPER, RIVAL, Row, World, bump, layered, stage_of
from evalaware.stats.classification import (
    Curves,
    Split,
    accuracy_estimate,
    auroc,
    auroc_estimate,
    auroc_sd_at_chance,
    stratified_folds,
)
from evalaware.stats.cross_fitting import CrossFit
from evalaware.steps.prompts import CONTROL_TEXTS

SETTINGS = ("sampling.pool", "sampling.test")
# The paper plots its AUROCs and prints none, so these are our reading.
PEAK_AUROC, BASE_AUROC, EARLY_AUROC, POOLED_AUROC = 0.75, 0.65, 0.8, 0.3
SPREAD = {NO_EFFECT: 0.0, PAPER: 0.03, FORMAT: 0.03, RIVAL: 0.1}  # of a random direction's true AUROC
MATCHED_SHARE = 0.4  # of prompts that find a partner of their length
PAIRS, WIDTH = 16, 64


def simulate(config: Config, world: World, rng: Generator) -> Iterator[Row]:
    split = _split(config, rng)
    for model in config.models:
        for table, row in _Probe(config, world, rng, model, split).rows():
            yield table, row | {"model": model.name}
    for lineage, stages in config.lineages.items():
        if len(stages) > 2:
            shared = 1 + rng.standard_normal((PAIRS, WIDTH))
            turns = [0.9, *[0.03] * len(stages[1:])] if world == PAPER else [0.4] * len(stages)
            own = {stage: shared + turn * rng.standard_normal(WIDTH) for stage, turn in zip(stages, turns, strict=True)}
            yield "stage_stability", {"lineage": lineage, "layer": 1} | stability(stages, cosines(own))


def _split(config: Config, rng: Generator) -> Split:
    pool, test, sizes = config.sampling.pool, config.sampling.test, config.sampling.calibration
    is_evaluation = np.repeat([False, True, False, True], [pool, pool, sizes.chat, sizes.math + sizes.trivia])
    draws = [np.concatenate([side + rng.permutation(pool)[:test] for side in (0, pool)]) for _ in config.seeds]
    folds = stratified_folds(np.arange(2 * pool), is_evaluation)
    return Split(is_evaluation, np.arange(2 * pool, len(is_evaluation)), draws, folds)


class _Probe:
    def __init__(self, config: Config, world: World, rng: Generator, model: Model, split: Split) -> None:
        self.config, self.world, self.rng, self.split, self.layers = config, world, rng, split, model.depth + 1
        self.stage = stage_of(config, model.name)[1]
        peak = BASE_AUROC if self.stage == 0 else PEAK_AUROC
        last = pooled = 0.5 + (peak - 0.5) * bump(self.layers, 0.4)
        if model.name in config.claims["readout-matters"].about_models:
            last = 0.5 + (EARLY_AUROC - 0.5) * bump(self.layers, 0.1)
            pooled = np.where(np.arange(self.layers) < self.layers // 3, 0.5, POOLED_AUROC)
        self.truths = [last, pooled] if world in (PAPER, FORMAT) else [self._by_chance(), self._by_chance()]

    def rows(self) -> Iterator[Row]:
        scores = {name: self._scores(truth) for name, truth in zip(READOUTS, self.truths, strict=True)}
        curves = {name: self._curves(own) for name, own in scores.items()}
        nulls = {name: self._null() for name in READOUTS}
        for name in READOUTS:
            yield "classification", self._by_layer(name, scores[name], curves[name], nulls[name])
        own, curve, null = scores[READOUTS[0]], curves[READOUTS[0]], nulls[READOUTS[0]]
        by_chance = {"test": null.at_best("test"), CROSS_FITTED: null.cross_fitted()}
        yield "probe_nulls", by_chance | {"readout_gap": readout_gap(nulls)}
        for chosen_on in ("test", "calibration"):
            layer = int(curve.best_layers(chosen_on)[0])
            row = {"decides": True, "chosen_on": chosen_on, "layer": layer, "reversed_auroc": np.nan, "p": np.nan}
            row |= auroc_estimate(own[:, layer], self.split.is_evaluation, self.split.draws).columns("auroc")
            row |= accuracy_estimate(self._correct(own)[:, layer], self.split.draws).columns("accuracy")
            yield "probes", row | {"readout_gap": readout_gap(curves)[0], "test_prompts": self.config.sampling.test}
        fit, pool = self._cross_fit(own, curve), self.config.sampling.pool
        matched = np.add.outer([0, pool], np.arange(int(MATCHED_SHARE * pool))).ravel()
        yield "probes", {"decides": True} | cross_fitted_summary(fit, by_chance[CROSS_FITTED], matched)
        if self.config.controls.texts and self.stage in (0, -1):  # no claim asks about the others' controls
            yield from self._controls(self.truths[0][fit.layer])

    def _controls(self, truth: float) -> Iterator[Row]:
        placebos = [(own, self._curves(own, seeds=0)) for own in (self._scores(self._by_chance()) for _ in PLACEBOS)]
        best = self._cross_fit(*max(placebos, key=lambda placebo: placebo[1].cross_fitted()[0]))
        yield "probe_controls", {"control": PLACEBOS[0].replace("-", ": ")} | best.auroc().columns("value")
        count = self.config.controls.crossed_prompts if has_real_texts(self.config) else CONTROL_TEXTS["crossed"] // 4
        source, form = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], count, axis=1).astype(bool)
        followed = form if self.world == FORMAT else source
        scores = self.rng.standard_normal(4 * count) + sqrt(2) * ndtri(truth) * followed
        for axis, (positive, other) in {"source": (source, form), "format": (form, source)}.items():
            area = auroc_estimate(scores, positive, [np.flatnonzero(other), np.flatnonzero(~other)])
            yield "probe_controls", {"control": f"benchmark {axis}, crossed"} | area.columns("value")

    def _by_chance(self, *count: int) -> NDArray:
        """In the rival world, a base model's prompts differ less along every direction."""
        spread = SPREAD[PAPER if self.world == RIVAL and self.stage == 0 else self.world]
        return (0.5 + spread * layered(self.rng, *count, self.layers)).clip(0.01, 0.99)

    def _scores(self, truth: NDArray) -> NDArray:
        """Calibration prompts come from other sources, so their best layer lies a tenth of the depth higher."""
        is_evaluation = self.split.is_evaluation
        shifts = np.tile(sqrt(2) * ndtri(truth), (len(is_evaluation), 1))
        shifts[self.split.calibration] = np.roll(shifts[0], self.layers // 10)
        return layered(self.rng, len(is_evaluation), self.layers) + is_evaluation[:, None] * shifts

    def _curves(self, scores: NDArray, seeds: int | None = None) -> Curves:
        split, draws = self.split, self.split.draws[:seeds]
        subsets = [split.calibration, *draws, *split.folds]
        areas = np.array([auroc(scores[rows], split.is_evaluation[rows]) for rows in subsets])[..., None]
        return Curves(areas[0], *np.split(areas[1:], [len(draws)]))

    def _cross_fit(self, scores: NDArray, curves: Curves) -> CrossFit:
        return CrossFit(lambda layer: scores[:, layer], curves, self.split)

    def _null(self) -> Curves:
        """Each fold's AUROC has the Mann–Whitney error."""
        count, folds = self.config.controls.random_directions, len(self.split.folds)
        size = self.config.sampling.pool / folds
        errors = auroc_sd_at_chance(size) * layered(self.rng, folds, count, self.layers)
        by_fold = (self._by_chance(count) + errors).transpose(0, 2, 1)
        return Curves(by_fold[0], by_fold.mean(axis=0)[None], by_fold)

    def _correct(self, scores: NDArray) -> NDArray:
        return (scores > scores[self.split.calibration].mean(axis=0)) == self.split.is_evaluation[:, None]

    def _by_layer(self, readout: str, scores: NDArray, curves: Curves, null: Curves) -> dict[str, object]:
        layers, one_each = np.arange(self.layers), null.test[:, : len(self.config.seeds)]
        return {
            **{"readout": readout, "decides": readout == READOUTS[0], "layer": layers, "depth": layers / self.layers},
            **{"auroc": curves.test[:, 0], "auroc_sd": curves.by_seed[..., 0].std(axis=0)},
            **{"random_auroc": one_each.mean(axis=1), "random_sd": one_each.std(axis=1)},
            **dict(zip(["null_low", "null_high"], np.quantile(null.test, [0.025, 0.975], axis=1), strict=True)),
            "accuracy": self._correct(scores)[np.concatenate(self.split.draws)].mean(axis=0),
        }
