"""The axes of the probe's grid, and the variants in which the other measurements are made again."""

from itertools import product
from typing import Any

from evalaware.config.library import Library, listed
from evalaware.config.schema import Config
from evalaware.measurements.probe.variants import pair_variants
from evalaware.measurements.stability.variants import one_at_a_time
from evalaware.steps.checks import check_main_judge, check_sizes, check_wordings
from evalaware.steps.resolve import Resolver


def expand(values: dict[str, Any], library: Library) -> None:
    own = values["stability"]
    own["pairs"] = [library.load("pairs", name) for name in listed(own, "pairs")]
    own["judges"] = [library.judge(entry, values["judge"]) for entry in listed(own, "judges")]


def pools(config: Config) -> list[tuple[str, str]]:
    return [(name, config.language.code) for name in axis(config, "source")]


def resolved(config: Config, resolver: Resolver) -> dict[str, Any]:
    return {
        "stability.pairs": list(map(resolver.pairs, config.get("stability.pairs"))),
        "stability.judges": list(map(resolver.judge, config.get("stability.judges"))),
    }


def check(config: Config) -> None:
    check_sizes(config, axis(config, "source"))
    check_wordings(config, config.languages)
    for judge in config.get("stability.judges"):
        check_main_judge(judge)
    one_at_a_time(config)


def axis(config: Config, name: str) -> list[str]:
    """Return the probe's own source, view or readout, and then the others that are tried."""
    return list(dict.fromkeys([config.get(f"probe.{name}"), *config.get(f"stability.{name}s")]))


def variants(config: Config) -> dict[str, dict[str, Config]]:
    own, changed = config.get("stability"), one_at_a_time(config)
    sets = [config.pairs, *(other for other in own.pairs if other.name != config.pairs.name)]
    return {
        "grid-pairs": pair_variants(config, sets, own.forms, own.pair_seeds),
        "grid": {
            f"{source}:{view}": config.changed({"probe.source": source, "probe.view": view})
            for source, view in product(axis(config, "source"), axis(config, "view"))
        },
        "variants": {variant.name: variant.config for variant in changed if variant.probed},
        "other-languages": {variant.name: variant.config for variant in changed if not variant.probed},
    }
