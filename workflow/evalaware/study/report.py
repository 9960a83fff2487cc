"""Measurements' rows → tables, figures, verdicts and the page. A run and a snapshot both go this way."""

import json
from collections.abc import Collection, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from evalaware.config.schema import Config
from evalaware.measurements import claim_rules, known_tables, sections
from evalaware.report.drawing import draw, is_drawn
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import ledger
from evalaware.report.measurement import Plot
from evalaware.report.page import report_page
from evalaware.report.provenance import provenance
from evalaware.steps.builder import result
from evalaware.steps.computation import Computation, labelled_rows
from evalaware.store.artifact import Artifact
from evalaware.store.files import write_json
from evalaware.store.spreadsheet import write_csv
from evalaware.store.tables import LABELS, Table
from evalaware.study.exports import GENERATIONS
from evalaware.study.prose import markdown_summary, prose


@result()
def write_tables_and_figures(work: Computation[Any]) -> None:
    config, folder = work.spec["config"], work.out.folder
    measured = list(chain(*work.reads.values()))  # some have a name of their own
    for name in work.spec.get("tables", []):
        write_table(config, known_tables(config)[name], measured, work.out)
    if figures := work.spec.get("figures"):
        evidence = _evidence(config, folder, _files(work))
        for plot in (plot for section in sections(config) for plot in section.plots if plot.name in figures):
            draw(plot, evidence, work.out.new_file)


@result()
def judge_claims(work: Computation[Any]) -> None:
    write_claims(_evidence(work.spec["config"], work.out.folder, _files(work)), work.out)


@result()
def write_report(work: Computation[Any]) -> None:
    files = _files(work)
    write_page(_evidence(work.spec["config"], work.out.folder, files), write_provenance(work), work.out, files)
    seal_folder(work)


def write_table(config: Config, table: Table, measured: Sequence[Any], out: Artifact) -> None:
    """Write every measurement's rows of one table, with the authors' numbers beside them as `paper_<column>`."""
    if (rows := labelled_rows(measured, table)).empty:
        rows = pd.DataFrame(
            columns=[*(name for name in rows if name in LABELS and name not in table.columns), *table.columns]
        )
    for figures in (own for own in config.paper.figures if own.table == table.name):
        matches = (rows[list(figures.where)] == pd.Series(figures.where)).all(axis=1)
        for row, model in rows["model"][matches & rows["model"].isin(list(figures.models))].items():
            for column, value in zip(figures.columns, figures.models[model], strict=True):
                rows.loc[row, f"paper_{column}"] = value
    write_csv(rows, out.new_file(table.file))


def plots_of(config: Config, tables: Collection[str]) -> list[Plot]:
    """Return the figures that a study with these tables has."""
    targets = [config.paper.targets.get(target, target) for target in config.targets]
    plots = (plot for section in sections(config) for plot in section.plots if plot.name in targets or not targets)
    return [plot for plot in plots if plot.tables[0].name in tables and plot.when(config)]


def report_from_tables(config: Config, origin: dict[str, Any], out: Artifact) -> None:
    """Write all the rest from the tables that `out` has been given."""
    evidence = _evidence(config, out.folder, out.written)
    for plot in plots_of(config, evidence.tables):
        draw(plot, evidence, out.new_file, or_note=False)
    write_claims(evidence, out)
    write_json(out.new_file("provenance.json"), origin)
    write_page(evidence, origin, out, list(out.written))


def write_claims(evidence: Evidence, out: Artifact) -> None:
    write_json(out.new_file("claims.json"), ledger(evidence, claim_rules(evidence.config)))


def write_page(evidence: Evidence, origin: dict[str, Any], out: Artifact, files: Sequence[str]) -> None:
    """Write the page and its summary, from the study's other `files`."""
    pngs = (out.folder / name for name in files if name.endswith(".png"))
    pictures = {png.stem: png.read_bytes() for png in pngs if is_drawn(png)}
    words = prose(evidence, json.loads((out.folder / "claims.json").read_bytes()), origin)
    outputs = out.folder / GENERATIONS.file if GENERATIONS.file in files else None
    out.new_file("README.md").write_text(markdown_summary(evidence.config, pictures, words), encoding="utf-8")
    out.new_file("report.html").write_text(
        report_page(evidence, sections(evidence.config), pictures, outputs, **words), encoding="utf-8"
    )


def write_provenance(work: Computation[Any]) -> dict[str, Any]:
    origin = provenance(work.spec["config"], {}, work.about["versions"])
    write_json(work.out.new_file("provenance.json"), origin)
    return origin


def seal_folder(work: Computation[Any]) -> None:
    """Write the manifest that lists the report and every file that it was made from."""
    work.out.written = _files(work)
    work.out.seal(kind=work.spec["config"].folder_kind)


def _files(work: Computation[Any]) -> list[str]:
    """Return the results that the job has read or has written so far."""
    read = (name for entries in work.reads.values() for entry in entries for name in entry.about.get("files", []))
    return list(dict.fromkeys([*read, *work.out.written]))


def _evidence(config: Config, folder: Path, files: Collection[str]) -> Evidence:
    return Evidence.read(config, folder, [table for table in known_tables(config).values() if table.file in files])
