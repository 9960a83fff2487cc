"""A measurement is a folder here and a file in `workflow/rules/`. It owns its settings, steps, tables and claims."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pkgutil import iter_modules
from typing import Any

from evalaware.config.schema import Config
from evalaware.errors import UserError, close_matches
from evalaware.report.measurement import ClaimRule, Measurement
from evalaware.steps.prompts import Origin, source_pool
from evalaware.steps.subject import Subject
from evalaware.store.tables import Table

PAPER = "Heidari, Memarian and Rabusseau (arXiv 2608.21766)"
OF_THE_PAPER = ("probe", "verbalization", "coupling", "steering", "lineage", "multilingual")
BUILT_IN = [*(folder.name for folder in iter_modules(__path__) if folder.ispkg), "audit"]
PACKAGES = ("evalaware.measurements.", "evalaware.steps.", "evalaware.", "")


@cache
def measurement(name: str) -> Measurement:
    """Return one of ours, or else that of the importable package of this name."""
    for package in (prefix + name for prefix in PACKAGES):
        if (
            name.isidentifier()
            and find_spec(package)
            and (found := getattr(import_module(package), "MEASUREMENT", None))
        ):
            return found
    raise UserError(f"measurements: there is none named {name}. Choose from {', '.join(BUILT_IN)}, or name a package.")


def sections(config: Config) -> list[Measurement]:
    """Return those that a study's report speaks of, in its order. The paper's claims are listed even if not run."""
    listed = config.measurements
    names = listed if any(measurement(name).stands_alone for name in listed) else [*OF_THE_PAPER, *listed]
    return sorted(map(measurement, dict.fromkeys(names)), key=lambda section: section.position)


def hooks(config: Config, name: str) -> list[Any]:
    """Return what the modules `design` of a study's measurements define under this name.

    One that has its settings in another's group, as `conduct` has in `behaviour`, brings that one's along.
    """
    groups = filter(None, (measurement(listed).group for listed in config.measurements))
    designs = (measurement(own).module("design") for own in dict.fromkeys([*config.measurements, *groups]))
    return [own for design in designs if (own := getattr(design, name, None))]


def known_tables(config: Config) -> dict[str, Table]:
    return {table.name: table for section in sections(config) for table in section.tables}


def claim_rules(config: Config) -> list[ClaimRule]:
    """Return the rule of each claim in the config, in the config's order."""
    known = {rule.name: rule for section in sections(config) for rule in section.claims}
    if any(section.stands_alone for section in sections(config)):
        return list(known.values())
    if config.claims.keys() - known.keys():  # a measurement that is switched off leaves its claims, as not run
        known = {rule.name: rule for name in BUILT_IN for rule in measurement(name).claims} | known
    if unknown := [name for name in config.claims if name not in known]:
        raise UserError(f"claims: there is no claim named {unknown[0]}. {close_matches(unknown[0], known)}")
    return [known[name] for name in config.claims]


def pool_of(subject: Subject) -> tuple[dict[str, Any], Origin]:
    """Return the spec and the origin of the pool `{source}`, which a measurement may have files of its own for."""
    return next(filter(None, (own(subject) for own in hooks(subject.config, "pool"))), None) or source_pool(subject)
