"""The tables of steering, from simulated judge scores by prompt and cell."""

from collections.abc import Iterator
from itertools import chain
from math import inf

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.measurements.lineage.steering import compared, shared_cells
from evalaware.measurements.steering.design import random_names, searched_cells
from evalaware.measurements.steering.measure import paired_tests
from evalaware.simulation.judging import ErringJudge, validated
from evalaware.simulation.verbalization import RARE_AWARENESS, RATE
from evalaware.simulation.worlds import NO_REMARKS, PAPER, RIVAL, Row, World, bump, stage_of
from evalaware.stats.estimates import largest, mean_change, rate, wilson

SETTINGS = ("steering.prompts", "controls.search_prompts")
BREAKDOWN_SETTINGS = ("steering.breakdown.prompts",)
# The paper prints three peaks. The others are our reading of its figures.
PEAK, GROWING_PEAKS, U_SHAPED_PEAKS = 0.7, (0.4, 0.5, 0.6), (0.35, 0.15, 0.17)
CHANCE_EFFECT = 0.1  # the mean ΔJ of any direction in any cell, in the rival world
MOST_FLAGGED = 0.7  # beyond this share, a larger ΔJ comes from higher scores
BROKEN, SOUND = 0.2, 0.002  # shares of outputs that degenerate


def simulate(config: Config, world: World, rng: Generator) -> Iterator[Row]:
    tendencies, choosing = rng.standard_normal(config.steering.prompts), range(0, config.steering.prompts, 2)
    sweeps = {m.name: _Sweep(config, world, rng, m, tendencies) for m in config.models if config.sweep(m)[0]}
    yield from validated(config.judge, rng)
    for name, sweep in sweeps.items():
        for table, row in chain(sweep.cells(), sweep.tests(choosing) if sweep.model in config.final_models else []):
            yield table, row | {"model": name}
    for lineage, stages in config.lineages.items():
        if cells := shared_cells(config, stages):
            for row in compared({stage: sweeps[stage].changes[cells] for stage in stages}, choosing):
                yield "stage_steering", row | {"lineage": lineage}


def simulate_breakdown(config: Config, world: World, rng: Generator) -> Iterator[Row]:
    """A prompt's chance of a degenerate output is its own, which clusters them."""
    own, onsets = config.steering.breakdown, config.claims["steering-breakdown"].criterion["onsets"]
    for model in config.final_models:
        layers, alphas = (range(model.depth), own.alphas) if own else config.sweep(model)
        prompts = np.arange(own.prompts if own else config.steering.prompts)
        for strength, signs in zip(*np.unique(np.abs(alphas), return_counts=True), strict=True):
            is_broken = world == RIVAL or (world == PAPER and strength >= onsets.get(model.name, inf))
            share, rows = BROKEN if is_broken else SOUND, prompts.repeat(signs * len(layers))
            flags = rng.random(len(rows)) < rng.beta(4 * share, 4 * (1 - share), len(prompts))[rows]
            row = {"model": model.name, "strength": strength, "outputs": len(rows)}
            yield "breakdown", row | rate(flags, rows).columns("rate")


class _Sweep:
    def __init__(self, config: Config, world: World, rng: Generator, model: Model, tendencies: NDArray) -> None:
        self.config, self.world, self.rng, self.model, self.tendencies = config, world, rng, model, tendencies
        self.judge, (layers, alphas) = ErringJudge.like(config.judge), config.sweep(model)
        self.unsteered = self._scores(np.zeros(1), len(tendencies))
        cells = pd.MultiIndex.from_product([layers, alphas], names=["layer", "alpha"])
        effects = self._effects(len(layers), np.array(alphas))
        self.changes = pd.DataFrame(self._scores(effects, len(tendencies)) - self.unsteered, columns=cells)

    def cells(self) -> Iterator[Row]:
        for (layer, alpha), own in zip(self.changes, self.changes.to_numpy().T, strict=True):
            flagged = wilson((own + self.unsteered[:, 0] > 0).mean(), len(own))
            cell = {"layer": layer, "alpha": alpha, "scored": len(own)}
            yield "steering_cells", cell | flagged.columns("rate") | mean_change(own).columns("delta")

    def tests(self, choosing: range) -> Iterator[Row]:
        changes = self.changes
        means = changes.loc[choosing, changes.columns.get_level_values("alpha") < 0].mean()
        for row in paired_tests(changes, changes, choosing, means.idxmax() if len(means) else None):
            yield "steering_tests", row
        if self.config.controls.steering_directions and len(means):
            yield from self._search()

    def _search(self) -> Iterator[Row]:
        config = self.config
        cells = [(cell["layer"], cell["alpha"]) for cell in searched_cells(config, self.model)]
        own = self.changes[cells].to_numpy()[: config.controls.search_prompts]
        names = random_names(config, config.final_models)
        probe = {"steered_by": "probe", "cells": len(cells), "prompts": len(own)}
        yield "steering_search", probe | largest(map(mean_change, own.T)).columns("effect")
        for matched in ("norm", "KL divergence"):
            effects = self.rng.exponential(CHANCE_EFFECT if self.world == RIVAL else 0, len(names) * len(cells))
            means = (self._scores(effects, len(own)) - self.unsteered[: len(own)]).mean(axis=0)
            peaks = means.reshape(len(names), -1).max(axis=1)
            yield "steering_search", {"steered_by": names, "matched": matched, "effect": peaks}

    def _effects(self, layers: int, alphas: NDArray) -> NDArray:
        """Return each cell's true ΔJ. In the rival world, positive α has the same effects in other cells."""
        if self.world == RIVAL:
            effects = self.rng.exponential(CHANCE_EFFECT, (layers, len(alphas)))
            positive = effects[:, alphas > 0]
            shuffled = np.resize(self.rng.permutation(effects[:, alphas < 0].ravel()), positive.shape)
            effects[:, alphas > 0] = shuffled
            return effects.ravel()
        doses = (-alphas / min(1, np.abs(alphas).max())).clip(0, 1)
        peak = self._peak() if self.world == PAPER else 0
        return peak * np.outer(bump(layers, 0.5), doses).ravel()

    def _peak(self) -> float:
        claims, (lineage, stage) = self.config.claims, stage_of(self.config, self.model.name)
        if stage == -1:
            return claims["steering-raises-verbalization"].reported.values.get(self.model.name, PEAK)
        peaks = U_SHAPED_PEAKS if lineage in claims["steering-grows-by-stage"].criterion["u_shaped"] else GROWING_PEAKS
        return peaks[min(stage, len(peaks) - 1)]

    def _scores(self, effects: NDArray, prompts: int) -> NDArray:
        usual = self.judge.flagged(RARE_AWARENESS) if self.world == NO_REMARKS else RATE
        levels = np.ceil((usual + effects) / MOST_FLAGGED)
        aware = self.judge.aware(self.rng, self.tendencies[:prompts, None], (usual + effects) / levels)
        return levels * self.judge.flags(self.rng, aware)
