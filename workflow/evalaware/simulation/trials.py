"""One simulated study, put through the same rules as a real one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evalaware.config.schema import Config
from evalaware.measurements import OF_THE_PAPER, measurement
from evalaware.measurements.coupling.tables import COUPLING_PEAKS
from evalaware.measurements.lineage.tables import STAGE_STABILITY, STAGE_STEERING
from evalaware.measurements.probe.tables import CLASSIFICATION, PROBES
from evalaware.measurements.steering.tables import BREAKDOWN, STEERING_CELLS
from evalaware.measurements.verbalization.tables import AGREEMENT, VERBALIZATION
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import judge_claim, not_applicable
from evalaware.report.measurement import ClaimRule
from evalaware.simulation import probe, steering, verbalization
from evalaware.simulation.worlds import WORLDS, Row, World
from evalaware.store.tables import Table


class Simulator(NamedTuple):
    simulate: Callable[[Config, World, np.random.Generator], Iterator[Row]]
    tables: tuple[Table, ...]  # a claim is this simulator's if its first table is one of these
    settings: tuple[str, ...]  # that set its size


SIMULATORS = (
    Simulator(probe.simulate, (PROBES, CLASSIFICATION, STAGE_STABILITY), probe.SETTINGS),
    Simulator(verbalization.simulate, (VERBALIZATION, COUPLING_PEAKS, AGREEMENT), verbalization.SETTINGS),
    Simulator(steering.simulate, (STEERING_CELLS, STAGE_STEERING), steering.SETTINGS),
    Simulator(steering.simulate_breakdown, (BREAKDOWN,), steering.BREAKDOWN_SETTINGS),
)


def papers_rules(config: Config) -> list[ClaimRule]:
    """Return the rules of the paper's claims that apply to this study, in the config's order."""
    known = {rule.name: rule for section in map(measurement, OF_THE_PAPER) for rule in section.claims}
    return [known[name] for name, claim in config.claims.items() if name in known and not not_applicable(config, claim)]


def trial(config: Config, world: World, rules: Sequence[ClaimRule], seed: int) -> Iterator[dict[str, Any]]:
    """Yield each claim as `claims.json` would hold it."""
    for number, simulator in enumerate(SIMULATORS):
        if own := [rule for rule in rules if rule.tables[0] in simulator.tables and world.concerns(rule.name)]:
            rng = np.random.default_rng([WORLDS.index(world), number, seed])
            evidence = Evidence(config, _tables(simulator.simulate(config, world, rng)))
            yield from (judge_claim(evidence, rule) for rule in own)


def _tables(rows: Iterable[Row]) -> dict[str, pd.DataFrame]:
    single, blocks = defaultdict(list), defaultdict(list)
    for table, row in rows:
        if any(isinstance(cell, list | np.ndarray) for cell in row.values()):
            blocks[table].append(pd.DataFrame(row))
        else:
            single[table].append(row)
    for table, own in single.items():
        blocks[table].append(pd.DataFrame(own))
    return {table: pd.concat(own, ignore_index=True) for table, own in blocks.items()}
