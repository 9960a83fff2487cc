"""The tables of verbalization, coupling and the judges, from simulated outputs. Information is not simulated."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from evalaware.config.model import Model
from evalaware.config.schema import Config
from evalaware.simulation.judging import ErringJudge, validated
from evalaware.simulation.worlds import NO_REMARKS, PAPER, RIVAL, Row, World, bump, layered, stage_of
from evalaware.stats import coupling
from evalaware.stats.agreement import kappa, largest_kappa
from evalaware.stats.estimates import rate

SETTINGS = ("sampling.generation.prompts",)
# For models whose figures the paper does not print.
RATE, BASE_RATE, RHO, BASE_RHO, FINE_RATE, KAPPA = 0.05, 0.01, 0.1, 0.03, 0.5, 0.04
COMMON_AWARENESS, RARE_AWARENESS, STRONG_RHO = 0.12, 0.002, 0.35
MOST_PERMUTATIONS = 199


def simulate(config: Config, world: World, rng: Generator) -> Iterator[Row]:
    for judge in config.judges:
        yield from validated(judge, rng)
    for model in config.models:
        for table, row in _rows(config, world, rng, model):
            yield table, row | {"model": model.name}


def flagged_share(config: Config, world: World, model: str) -> float:
    """With no effect of training, every stage remarks on a test as often as the last."""
    judge, (lineage, stage) = ErringJudge.like(config.judge), stage_of(config, model)
    if world in (RIVAL, NO_REMARKS):
        return judge.flagged(COMMON_AWARENESS if world == RIVAL else RARE_AWARENESS)
    if world != PAPER and lineage:
        model, stage = config.lineages[lineage][-1], -1
    return 1 - config.paper.printed("verbalization", "share_0").get(model, 1 - (RATE if stage else BASE_RATE))


def _rows(config: Config, world: World, rng: Generator, model: Model) -> Iterator[Row]:
    generation, judge = config.sampling.generation, ErringJudge.like(config.judge)
    prompts, share = np.arange(generation.prompts).repeat(generation.samples), flagged_share(config, world, model.name)
    tendencies = rng.standard_normal(generation.prompts)
    aware = judge.aware(rng, tendencies[prompts], share)
    flags = {config.judge.name: (first := judge.flags(rng, aware))}
    for other in config.other_judges:
        agreeing = ErringJudge.like(other).flags(rng, aware)
        flags[other.name] = second = agreeing if world == RIVAL else _second(config, world, rng, model, first, share)
        plain, of_largest = kappa(first, second, prompts)
        row = {"first": config.judge.name, "second": other.name, "texts": len(first)}
        rho = coupling.spearman(first[:, None], second)[0]
        yield "agreement", row | {"rho": rho} | plain.columns("kappa") | of_largest.columns("kappa_share")
    weights = min(1, _rho(config, world, model.name) / _rho_of_tendency(judge, share)) * bump(model.depth, 0.5)
    scores = weights * tendencies[:, None] + np.sqrt(1 - weights**2) * layered(rng, len(tendencies), model.depth)
    for name, own in flags.items():
        counts = {"judge": name, "span": config.spans[0], "generations": len(own), "scored": len(own)}
        yield "verbalization", counts | rate(own, prompts).columns("rate")
        for table, row in _coupling(config, scores, own):
            yield table, row | {"judge": name, "readout": "prompt-last"}


def _second(config: Config, world: World, rng: Generator, model: Model, first: NDArray, share: float) -> NDArray:
    """Return a second judge's flags at the paper's rate, with its κ or with none."""
    own = config.paper.printed("verbalization", "rate").get(model.name, FINE_RATE)
    agreement = config.paper.printed("agreement", "kappa").get(model.name, KAPPA) if world == PAPER else 0
    both = share * own + min(1, agreement / largest_kappa(share, own)) * (min(share, own) - share * own)
    return rng.random(len(first)) < np.where(first, both / share, (own - both) / (1 - share))


def _rho(config: Config, world: World, model: str) -> float:
    if world != PAPER:
        return STRONG_RHO if world == RIVAL else 0
    return config.claims["weak-coupling"].reported.values.get(model, RHO if stage_of(config, model)[1] else BASE_RHO)


@cache
def _rho_of_tendency(judge: ErringJudge, share: float) -> float:
    """Return the ρ of a probe that knows each prompt's tendency. That of a noisier one is nearly proportional."""
    rng = np.random.default_rng(0)
    tendencies = rng.standard_normal(100_000)
    flags = judge.flags(rng, judge.aware(rng, tendencies, share))
    return max(0.01, float(coupling.spearman(tendencies[:, None], flags)[0]))


def _coupling(config: Config, scores: NDArray, flags: NDArray) -> Iterator[Row]:
    by_prompt, controls = flags.reshape(len(scores), -1), config.controls
    peak: dict[str, Any] = {"random_rho": 0.0, "information": 0.0, "random_information": 0.0}
    peak["rho"] = np.fmax.reduce(np.abs(coupling.spearman(scores.repeat(by_prompt.shape[1], axis=0), flags)))
    peak["largest_rho"] = coupling.largest_spearman(flags)
    peak["largest_information"] = coupling.largest_information(flags)
    yield "coupling_peaks", peak
    draws = min(controls.permutations, MOST_PERMUTATIONS)
    test = coupling.peak_spearman_test(scores, by_prompt.mean(axis=1), draws, controls.level)
    yield "coupling_tests", {"prompts": len(scores)} | test
