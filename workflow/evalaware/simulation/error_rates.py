"""How often each verdict comes out in each world, and the calibration table that follows."""

from collections import Counter
from collections.abc import Iterable
from math import nan
from typing import Any

import pandas as pd

from evalaware.config.schema import Config
from evalaware.report.ledger import VERDICT_OF_CONTROLLED
from evalaware.simulation.trials import papers_rules, trial
from evalaware.simulation.worlds import PAPER, WORLDS, World, showing
from evalaware.stats.verdicts import POWER

VERDICTS = ["supported", "contradicted", "inconclusive"]
AS_VERDICT = VERDICT_OF_CONTROLLED | {"holds": "supported", "supported": "supported", "contradicted": "contradicted"}


def as_replication(config: Config) -> Config:
    """Take the pairs and the rubrics to be the paper's, which only their authors can supply."""
    judges = [judge.model_copy(update={"rubric": "the paper's"}) for judge in config.judges]
    changes = {"judge": judges[0], "other_judges": judges[1:], "rubrics_are_the_papers": True}
    return config.changed(changes | {"pairs.digest": config.paper.pairs})


def verdict_counts(config: Config, world: World, seeds: Iterable[int]) -> list[dict[str, Any]]:
    """Return a row for each claim and each standard: as published, controlled and, where it can be, replication."""
    config, counts = as_replication(config), dict[tuple[str, str], Counter[str]]()
    rules = papers_rules(config)
    for claim in (claim for seed in seeds for claim in trial(config, world, rules, seed)):
        found = {name: claim[name] for name in ("as_published", "controlled")}
        compared = claim["scope"] == "replication" and "otherwise" in claim["reported"]
        found |= {"replication": claim["verdict"]} if compared else {}
        for standard, status in found.items() if claim["verdict"] != "not_run" else []:
            counts.setdefault((claim["id"], standard), Counter())[AS_VERDICT.get(status, "inconclusive")] += 1
    return [
        {"study": config.name, "claim": claim, "standard": standard, "world": world.name}
        | {v: own[v] for v in VERDICTS}
        for (claim, standard), own in counts.items()
    ]


def error_rates(counts: pd.DataFrame) -> pd.DataFrame:
    """Return, by study, claim and standard, the largest share of wrong verdicts in any world, and the power."""
    rates = {}
    for (study, claim, standard), rows in counts.groupby(["study", "claim", "standard"], sort=False):
        by_world = rows.groupby("world")[VERDICTS].sum()
        shares = by_world.div(by_world.sum(axis=1), axis=0)
        wrong = [
            shares.loc[world.name, verdicts].sum()
            for world in WORLDS
            if world.name in shares.index and (verdicts := world.wrong_verdicts(claim, standard))
        ]
        power = shares["supported"].get((PAPER if PAPER.truth(claim, standard) else showing(claim)).name)
        rates[study, claim, standard] = {"wrong": max(wrong, default=nan), "power": power}
    return pd.DataFrame.from_dict(rates, orient="index").rename_axis(["study", "claim", "standard"])


def calibration_table(counts: pd.DataFrame, claims: Iterable[str]) -> str:
    """Return the table in Markdown. A cell holds the share of wrong verdicts and the power."""
    rates = error_rates(counts)
    cells = rates.apply(lambda row: f"{row['wrong']:.1%}, " + _power(row["power"]), axis=1).unstack("claim").T
    columns = [key for key in dict.fromkeys(rates.index.droplevel("claim")) if key[1] != "as_published"]
    lines = [["Claim", *(f"`{study}`, {standard}" for study, standard in columns)], ["---"] * (1 + len(columns))]
    lines += [[f"`{claim}`", *cells.loc[claim, columns].fillna("–")] for claim in claims if claim in cells.index]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _power(share: float) -> str:
    return f"**{share:.0%}**" if share >= POWER else f"{share:.0%}"
