"""`python maintenance/sizes.py` finds the size that each claim needs, and rewrites the table that `plan` warns from.

Run it after a change to a claim's rule, to a simulator, or to one of the studies below.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil

from evalaware.config.schema import Config
from evalaware.measurements.probe.crossed import has_real_texts
from evalaware.simulation.error_rates import as_replication
from evalaware.simulation.sizing import SIZES, Design, Size, controls_needed, designs
from evalaware.simulation.trials import SIMULATORS, papers_rules, trial
from evalaware.simulation.worlds import PAPER, PROBE_CLAIMS, WORLDS, showing
from evalaware.study.config import compose, resolve

RUNS, MOST_MISSES = 10, 1
LEAST_PROMPTS, MOST_PROMPTS = 10, 2000
REPLICATION = "paper, with its own pairs and rubrics"
STUDIES = {
    "quick": ["study=quick"],
    "small": ["study=small"],
    "medium": ["study=medium"],
    "paper, on one model": ["study=paper", "models=[qwen3-8b]", "~lineages.olmo3-7b", "~lineages.olmo3-32b"],
    "paper": ["study=paper"],
    REPLICATION: ["study=paper"],
}


def configured(study: str) -> Config:
    config = resolve(compose(STUDIES[study]), online=False)
    return as_replication(config) if study == REPLICATION else config


def decided(config: Config, claims: Sequence[Design]) -> list[Design]:
    """Return the claims whose rules, with their controls on, seldom fail to support them where they are true."""
    for design in claims:
        config = config.changed({k: max(v, config.get(k)) for k, v in controls_needed(config, design).items()})
    worlds = {one.claim: PAPER if one.scope == "replication" else showing(one.claim) for one in claims}
    rules = [rule for rule in papers_rules(config) if rule.name in worlds]
    misses: Counter[str] = Counter()
    for seed in range(RUNS):
        for world in WORLDS:
            undropped = [rule for rule in rules if worlds[rule.name] == world and misses[rule.name] <= MOST_MISSES]
            misses.update(one["id"] for one in trial(config, world, undropped, seed) if one["verdict"] != "supported")
    return [design for design in claims if misses[design.claim] <= MOST_MISSES]


def least_sizes(study: str) -> Iterator[Size]:
    """Halve the study while it still decides a claim, or else double it until it does."""
    config = configured(study)
    for simulator in SIMULATORS:
        claims = [one for one in designs(config, simulator.tables) if study != REPLICATION or one.scope != "analogue"]
        if not claims:
            continue
        own = {key: config.get(key) for key in simulator.settings}
        least = dict.fromkeys(decided(config, claims), own)
        passing, settings = list(least), own
        while passing and (settings := _scaled(settings, 0.5))[simulator.settings[0]] > LEAST_PROMPTS:
            passing = decided(config.changed(settings), passing)
            least |= dict.fromkeys(passing, settings)
        settings = own
        while (failing := [one for one in claims if one not in least]) and _can_double(settings):
            settings = _scaled(settings, 2)
            least |= dict.fromkeys(decided(config.changed(settings), failing), settings)
        for design in claims:
            found = least.get(design, settings)
            yield Size(study, design, design in least, found | _held_fixed(config, design, found))


def _scaled(settings: dict[str, int], factor: float) -> dict[str, int]:
    return {key: max(LEAST_PROMPTS, ceil(factor * value)) for key, value in settings.items()}


def _can_double(settings: dict[str, int]) -> bool:
    return 2 * max(settings.values()) <= MOST_PROMPTS


def _held_fixed(config: Config, design: Design, scaled: dict[str, int]) -> dict[str, int]:
    """Return the other sizes that the claim rests on."""
    if "sampling.generation.prompts" in scaled:
        return {"sampling.generation.samples": config.sampling.generation.samples}
    if design.claim in PROBE_CLAIMS and design.scope == "analogue" and has_real_texts(config):
        return {"controls.crossed_prompts": config.controls.crossed_prompts}
    return {}


if __name__ == "__main__":
    lines = []
    for size in (size for study in STUDIES for size in least_sizes(study)):
        lines.append(json.dumps(size._asdict() | {"design": size.design._asdict()}))
        print(lines[-1], flush=True)
    SIZES.write_text("\n".join([*lines, ""]), encoding="utf-8")
