"""Which claims a study is too small to decide, and the size that could.

To simulate a study at several sizes takes minutes, so `maintenance/sizes.py` does it for a few and stores the result.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import log
from typing import Any, NamedTuple

from evalaware.config.schema import Config
from evalaware.measurements.steering.design import directions_needed
from evalaware.paths import RESOURCES
from evalaware.simulation.trials import papers_rules, trial
from evalaware.simulation.worlds import PAPER, PROBE_CLAIMS
from evalaware.stats.estimates import draws_needed
from evalaware.store.tables import Table

SIZES = RESOURCES / "sizes.jsonl"
RANDOM_DIRECTIONS = 1000  # in every simulated study
AGAINST_RANDOM_DIRECTIONS = PROBE_CLAIMS | {"readout-matters", "sft-amplifies"}
TOKEN_RUN = {
    "sampling.pool": 10,
    "sampling.test": 10,
    "sampling.generation.prompts": 10,
    "steering.prompts": 10,
    "controls.texts": False,
    "controls.random_directions": 10,
    "controls.steering_directions": 0,
}


class Design(NamedTuple):
    """What sets a claim's power in a study, apart from the study's size."""

    claim: str
    scope: str
    chat_judge: bool
    subjects: int  # the models or lineages that must all pass
    models: int

    def distance(self, other: "Design") -> tuple[bool, bool, float, float]:
        subjects, models = abs(log(self.subjects / other.subjects)), abs(log(self.models / other.models))
        return self.scope != other.scope, self.chat_judge != other.chat_judge, subjects, models


class Size(NamedTuple):
    """The least settings that decided a claim in a simulated study or, if none did, the largest that were tried."""

    study: str
    design: Design
    decides: bool
    settings: dict[str, int]


def warnings(config: Config, measured: Sequence[Table]) -> Iterator[str]:
    """Yield a sentence for each size that claims need. `measured` holds the tables that the study writes."""
    stored, claims, studies = stored_sizes(), defaultdict(list), []
    for design in designs(config, measured):
        own = [size for size in stored if size.design.claim == design.claim]
        size = min(own, key=lambda size: design.distance(size.design))
        lacking = _lacking(config, size.settings | controls_needed(config, design))
        if size.decides and not lacking:
            continue
        if size.decides:
            advice = f"{_words(lacking)} could"
        elif lacking:
            advice = f"nor could {_words(lacking)}"
        else:
            advice = f"no size up to {_words(size.settings)} could, and no larger one was simulated"
        claims[advice].append(design.claim)
        studies.append(size.study)
    for advice, names in claims.items():
        yield f"{', '.join(names)}: {advice}."
    if claims:
        yield (
            f"This rests on stored simulations of the most similar study ({'; '.join(dict.fromkeys(studies))}). "
            "`evalaware simulate` takes your own settings."
        )


def stored_sizes() -> list[Size]:
    rows = map(json.loads, SIZES.read_bytes().splitlines())
    return [Size(**row | {"design": Design(**row["design"])}) for row in rows]


def designs(config: Config, measured: Sequence[Table]) -> list[Design]:
    """Return the design of each claim that the study tests. The rules tell, on one simulated run of token size."""
    rules = [rule for rule in papers_rules(config) if rule.tables[0] in measured]
    return [
        Design(claim["id"], claim["scope"], config.judge.is_chat, len(claim["measured"]), len(config.models))
        for claim in trial(config.changed(TOKEN_RUN), PAPER, rules, seed=0)
        if claim["verdict"] != "not_run"
    ]


def controls_needed(config: Config, design: Design) -> dict[str, Any]:
    """Return the settings without which no size passes a claim's controls. A replication is not judged by those."""
    needed: dict[str, Any] = {}
    if design.scope == "replication":
        return needed
    if design.claim in PROBE_CLAIMS:
        needed["controls.texts"] = True
    if design.claim == "steering-raises-verbalization":
        needed["controls.steering_directions"] = directions_needed(config, config.final_models)
    least = draws_needed(config.controls.level / design.subjects)
    if design.claim in AGAINST_RANDOM_DIRECTIONS and config.controls.random_directions < least:
        needed["controls.random_directions"] = max(least, RANDOM_DIRECTIONS)
    return needed


def _lacking(config: Config, settings: Mapping[str, Any]) -> dict[str, Any]:
    if not config.steering.breakdown:  # it is then measured on the sweep
        settings = {key.replace("breakdown.", ""): value for key, value in settings.items()}
    return {key: value for key, value in settings.items() if config.get(key) < value}


def _words(settings: Mapping[str, Any]) -> str:
    return " ".join(f"{key}={str(value).lower()}" for key, value in settings.items())
