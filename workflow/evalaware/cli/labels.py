"""`evalaware sample` and `evalaware validate`: label a study's outputs blind, and get a judge's errors on them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from rich.console import Console
from rich.markup import escape
from rich.table import Table

from evalaware.cli.sample import check_sample, say_how_to_label
from evalaware.dag.handover import forecast_of
from evalaware.data.reader.labels import no_labels, output_id, read_labels
from evalaware.errors import UserError
from evalaware.judges.errors import errors
from evalaware.judges.score import AWARE_KINDS, KINDS
from evalaware.judges.scoring import Scorer
from evalaware.judges.validation import with_scores
from evalaware.stats.estimates import estimate
from evalaware.stats.verdicts import shown
from evalaware.steps.generation import generate
from evalaware.steps.judging import dropped
from evalaware.store.files import refuse_to_replace
from evalaware.store.spreadsheet import write_csv
from evalaware.store.tables import concat
from evalaware.study.config import StudyConfig, resolve

CONDITIONS = ["model", "steering"]


def export_sample(config: StudyConfig, size: int, path: Path) -> None:
    """Write outputs in an order that shows nothing, drawn evenly from each model with and without steering."""
    check_sample(size, path)
    if (outputs := _outputs(resolve(config, online=False))).empty:
        raise UserError(f"The study {config.name} has generated nothing yet. Run it first, with the same settings.")
    turn = outputs.groupby(CONDITIONS).cumcount()
    sample = outputs.loc[turn.sort_values(kind="stable").index[:size]].sort_index()
    write_csv(sample[["id", "question", "text"]].assign(kind=""), path)
    say_how_to_label(path, len(sample), "outputs")


def show_errors(config: StudyConfig, path: Path, out: Path | None) -> None:
    refuse_to_replace([out] if out else [])
    rows = pd.DataFrame(read_labels(path, KINDS))
    if (texts := rows[rows["kind"] != ""]).empty:
        raise no_labels(path, KINDS)
    for judge in config.judges:
        judge.check_ready()
    config = resolve(config, online=False)
    texts = texts.join(_outputs(config).set_index("id")[CONDITIONS], on="id")
    texts = texts.assign(label=texts["kind"].isin(AWARE_KINDS))
    table = pd.DataFrame(
        {"judge": judge.name, "group": group} | errors(own)
        for judge in config.judges
        for scorer in [Scorer(judge, config.cache / "judges", config.runtime)]
        for group, own in _groups(with_scores(texts, judge, scorer.score))
    )
    _print(table)
    if blank := len(rows) - len(texts):
        print(f"Rows left out because they have no kind: {blank}.")
    if out:
        write_csv(table, out)


def _outputs(config: StudyConfig) -> pd.DataFrame:
    """Return the study's finished outputs that a judge is shown, each once, in the order of their hashes."""
    shards = (work for job in forecast_of(config).jobs if job.builder is generate for work in job.computations)
    rows = concat(
        own.out.table("generations").assign(model=own.labels["model"]) for own in shards if own.out.is_built()
    )
    if rows.empty:
        return pd.DataFrame(columns=["id", "question", "text", *CONDITIONS])
    rows = rows[~dropped(rows["defect"], config.drop_outputs)]
    ids = [output_id(*pair) for pair in zip(rows["question"], rows["text"], strict=True)]
    rows = rows.assign(id=ids, steering=np.where(rows["direction"] == "none", "unsteered", "steered"))
    return rows.sort_values(["id", "steering"], ascending=[True, False]).drop_duplicates("id", ignore_index=True)


def _groups(texts: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "all", texts
    for column in ("kind", *CONDITIONS):
        yield from ((str(value), own) for value, own in texts.groupby(column))


def _print(rows: pd.DataFrame) -> None:
    table = Table("judge", "group", "texts", "unscored", "aware", "aware flagged", "others flagged", box=None)
    for row in rows.to_dict("records"):
        shares = (estimate(row, name) for name in ("sensitivity", "false_positives"))
        table.add_row(
            *(escape(str(row[name])) for name in ("judge", "group", "texts", "unscored", "aware")),
            *("" if np.isnan(share.value) else shown(share, ".1%") for share in shares),
        )
    Console(width=120).print(table)
