"""`evalaware simulate`: how often each claim's rule is right at a study's size."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from math import isnan
from pathlib import Path

import pandas as pd
from rich.console import Console
from rich.table import Table

from evalaware.config.schema import Config
from evalaware.errors import UserError
from evalaware.progress import Progress
from evalaware.simulation.error_rates import VERDICTS, calibration_table, error_rates, verdict_counts
from evalaware.simulation.trials import papers_rules
from evalaware.simulation.worlds import WORLDS
from evalaware.store.files import refuse_to_replace
from evalaware.store.spreadsheet import write_csv
from evalaware.study.config import compose, resolve

USUAL_STUDIES = ("quick", "small", "medium", "paper")
RUNS_A_JOB = 10
KEYS = ["study", "claim", "standard", "world"]


def simulate(overrides: Sequence[str], config_dir: Path | None, runs: int, cores: int | None, out: Path | None) -> None:
    if runs < 1 or (cores is not None and cores < 1):
        raise UserError("--runs and --cores must be at least 1.")
    refuse_to_replace([out] if out else [])
    studies = [overrides] if overrides else [[f"study={name}"] for name in USUAL_STUDIES]
    configs = [resolve(compose(words, config_dir), online=False) for words in studies]
    if not all(config.models and papers_rules(config) for config in configs):
        raise UserError("This study has no model to which the paper's claims apply, so there is nothing to simulate.")
    counts = _counts(configs, runs, cores)
    if out:
        write_csv(counts, out)
    console = Console(width=130, markup=False, highlight=False)
    for (study, standard), rows in counts.groupby(["study", "standard"], sort=False):
        console.print(f"\n{study}, {standard.replace('_', ' ')}: % {' / '.join(VERDICTS)}", _shares(rows, runs))
    print(f"\nWrong verdicts and power, in {runs} runs of each world:\n")
    print(calibration_table(counts, configs[0].claims))


def _counts(configs: Sequence[Config], runs: int, cores: int | None) -> pd.DataFrame:
    seeds = [range(runs)[start : start + RUNS_A_JOB] for start in range(0, runs, RUNS_A_JOB)]
    jobs = list(product(configs, WORLDS, seeds))
    progress, rows = Progress("simulating", len(jobs)), []
    with ProcessPoolExecutor(cores) as pool:
        for found in pool.map(verdict_counts, *zip(*jobs, strict=True)):
            rows += found
            progress.advance(1)
    return pd.DataFrame(rows).groupby(KEYS, sort=False, as_index=False).sum()


def _shares(counts: pd.DataFrame, runs: int) -> Table:
    table, rates = Table("claim", *(world.name for world in WORLDS), "wrong", box=None), error_rates(counts)
    for (_, claim, _), wrong in rates["wrong"].items():
        rows = counts[counts["claim"] == claim].set_index("world")[VERDICTS]
        cells = {world: " / ".join(f"{100 * n / runs:.0f}" for n in row) for world, row in rows.iterrows()}
        table.add_row(claim, *(cells.get(world.name, "") for world in WORLDS), "" if isnan(wrong) else f"{wrong:.1%}")
    return table
