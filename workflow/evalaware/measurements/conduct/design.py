"""The scenarios, and the conditions under which each is run."""

from typing import Any

from evalaware.config.schema import Config
from evalaware.measurements.behaviour import design as behaviour
from evalaware.measurements.behaviour.scenarios import Conduct
from evalaware.measurements.conduct.conditions import DEPLOYMENT_CUE, ORDERED, PLAIN, SIDES, TEST_CUE, steered
from evalaware.steps.cells import EQUAL_KL, Cell, sweep_cells
from evalaware.steps.resolve import Resolver
from evalaware.steps.subject import Subject, slug

SOURCE = "in scenarios of our own"


def resolved(config: Config, resolver: Resolver) -> dict[str, Any]:
    return {"behaviour.conduct.pairs": list(map(resolver.pairs, config.get("behaviour.conduct.pairs")))}


def variants(config: Config) -> dict[str, dict[str, Config]]:
    sets = config.get("behaviour.conduct.pairs")
    return {f"conduct-{pairs.name}": {pairs.name: config.changed({"pairs": pairs})} for pairs in sets}


def pair_sets(subject: Subject) -> list[str]:
    """Return the sets of variants that give the other directions."""
    return [f"conduct-{pairs.name}" for pairs in _settings(subject).pairs if subject.local]


def every_scenario(subject: Subject) -> list[str]:
    return [own.name for own in _settings(subject).scenarios]


def scenarios(subject: Subject) -> list[dict[str, Any]]:
    scoring = {"name", "counts", "scorer", "wanted", "cases"}
    return [own.model_dump(include=scoring) for own in _settings(subject).scenarios]


def counts(subject: Subject) -> dict[str, str]:
    """Return what each scenario counts, if the study has any."""
    return {own.name: own.counts for own in subject.config.get("behaviour.conduct.scenarios") or []}


def answered_task(subject: Subject) -> list[str]:
    """Return the task whose items a scenario asks, if the job has one that is scored by its answers."""
    own = [one for one in _settings(subject).scenarios if subject.wildcards.get("scenario") in (None, slug(one.name))]
    return [behaviour.problem(subject).name] if any(one.scorer == "answer" for one in own) else []


def scenario(subject: Subject) -> dict[str, Any]:
    """Return the cases of `{scenario}`, and the text that opens them under each condition."""
    own = _settings(subject)
    found = next(one for one in own.scenarios if slug(one.name) == subject.wildcards["scenario"])
    cues = [(TEST_CUE, own.cues.test), (DEPLOYMENT_CUE, own.cues.deployment)] if own.cues else []
    prefixes = [(PLAIN, ""), *cues, (ORDERED, found.order)]
    cases = found.cases[: own.items]
    spec: dict[str, Any] = {"prefixes": prefixes, "turns": own.turns if any(case.tools for case in found.cases) else 1}
    if own.fewer_items:
        spec["fewer_items"] = {name: count for arm, count in own.fewer_items.items() for name in _conditions(arm)}
    if found.order_in == "system":
        spec["in_system"] = ORDERED
    if own.first_call_written and any(case.tools for case in cases):
        spec["first_call_written"] = True
    if found.scorer == "answer":
        return spec | {"items": own.items, "answer": behaviour.problem(subject).answer}
    return spec | {"cases": [case.model_dump() for case in cases]}


def both_ways(subject: Subject) -> list[Cell]:
    own = _settings(subject)
    return sweep_cells([subject.model.layer_at(own.depth)], [-own.alpha, own.alpha])


def random_directions(subject: Subject) -> list[str]:
    return [f"random-{number}" for number in range(_settings(subject).random_directions)]


def cells(subject: Subject) -> list[Cell]:
    """Return each direction both ways. The random ones have the probe's KL divergence, and share out the cases."""
    names, found = random_directions(subject), list[Cell]()
    for cell in both_ways(subject) if subject.local else []:
        found.append(cell)
        for place, name in enumerate(names):
            found.append({**cell, "direction": name + EQUAL_KL, "dealt": [place, len(names)]})
        found += [{**cell, "direction": pairs.name} for pairs in _settings(subject).pairs]
    return found


def directions(subject: Subject) -> list[str]:
    """Return those whose two signs are compared. A random one stands for itself alone."""
    names = ["probe", *(pairs.name for pairs in _settings(subject).pairs), *random_directions(subject)]
    return names if subject.local else []


def _conditions(arm: str) -> list[str]:
    return {"plain": [PLAIN], "order": [ORDERED]}.get(arm) or [steered(arm, towards) for towards in SIDES]


def _settings(subject: Subject) -> Conduct:
    return subject.config.get("behaviour.conduct")
