"""The tasks that write a study's folder: its tables, figures, claims and report, and then its wandb runs."""

import difflib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

import pandas as pd

from evalaware.config.claims import Figures
from evalaware.config.schema import Config
from evalaware.errors import UserError
from evalaware.paths import PACKAGE
from evalaware.report.drawing import draw, is_drawn
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import ledger
from evalaware.report.page import report_page
from evalaware.report.provenance import provenance
from evalaware.report.section import ClaimRule, Plot
from evalaware.steps.software import runs_a_model
from evalaware.steps.subject import Part
from evalaware.steps.task import Kind, Task, computed, reachable
from evalaware.steps.work import Work
from evalaware.store.code import code_hash
from evalaware.store.files import write_json
from evalaware.store.keys import file_hash, key_of
from evalaware.store.spreadsheet import write_csv
from evalaware.store.tables import Table
from evalaware.study.exports import GENERATIONS, exports
from evalaware.study.labelled import labelled_parts
from evalaware.study.prose import markdown_summary, prose
from evalaware.study.study import Study
from evalaware.study.tracking import tracking

REPORT_FILES = ("report.html", "README.md", "provenance.json")


class ResultSpec(TypedDict):
    config: str  # a hash of the settings that decide results
    code: list[str]  # hashes of the measurements' own modules and templates


class ReportSpec(ResultSpec):
    missing: dict[str, str]


def results(study: Study, parts: Sequence[Part], missing: dict[str, str]) -> list[Task[Any]]:
    config, sections, settings = study.config, study.sections(), key_of(study.config.public())
    parts = [*parts, *labelled_parts(config, parts)]
    measured = [table for section in sections for table in section.tables if any(table in p.tables for p in parts)]
    plots = [plot for section in sections for plot in section.plots if plot.tables[0] in measured and plot.when(config)]
    rules = claim_rules(study)
    if config.targets:
        parts, plots = for_targets(study, parts, plots, rules)
    tables = {t: table_task(config, t, parts) for t in measured if any(t in part.tables for part in parts)}

    def result(kind: Kind[Any], functions: Iterable[Any], read: Iterable[Table], *files: str, **more: Any) -> Task[Any]:
        spec: ResultSpec = {"config": settings, "code": [code_hash(function.__module__) for function in functions]}
        return Task(kind, spec, {"tables": [tables[t] for t in tables if t in read]}, files=files, **more)

    figures = [
        result(draw_figure, [p.draw], p.tables, *p.files, wildcards={"figure": p.name}, context=p) for p in plots
    ]
    claims = result(
        judge_claims, [r.apply for r in rules], {t for r in rules for t in r.tables}, "claims.json", context=rules
    )
    templates = [file_hash(path) for section in sections if (path := PACKAGE / section.template).is_file()]
    code = [code_hash(asked.answer.__module__) for asked in study.questions()]
    code += [code_hash(cls.__module__) for cls in type(study).__mro__[1:-1]]
    spec: ReportSpec = {"config": settings, "code": code + templates, "missing": missing}
    inputs = {"tables": list(tables.values()), "figures": figures, "claims": [claims]}
    inputs["exports"] = [] if config.targets else list(exports(config, study.subjects, parts))
    page = Task(write_report, spec, inputs, context=study, files=REPORT_FILES)
    return [page] if config.tracking.mode == "off" or config.targets or missing else [page, tracking(study, page)]


def table_task(config: Config, table: Table, parts: Sequence[Part]) -> Task[Any]:
    own = [part for part in parts if table in part.tables]
    beside = [figures for figures in config.paper.figures if figures.table == table.name]
    spec = {"table": table.name, "labels": [part.labels for part in own], "paper": [f.model_dump() for f in beside]}
    inputs, wildcards = {"parts": [part.task for part in own]}, {"table": table.name}
    return Task(join_table, spec, inputs, wildcards, context=(table, own, beside), files=[table.file])


def claim_rules(study: Study) -> list[ClaimRule]:
    """Return the rule of each claim in the config, in the config's order."""
    known = {rule.name: rule for section in study.sections() for rule in section.claims}
    if unknown := [name for name in study.claim_names() if name not in known]:
        raise UserError(f"claims: there is no claim named {unknown[0]}. {close_matches(unknown[0], known)}")
    return [known[name] for name in study.claim_names()]


def for_targets(
    study: Study, parts: Sequence[Part], plots: Sequence[Plot], rules: Sequence[ClaimRule]
) -> tuple[list[Part], list[Plot]]:
    """Return the parts and the figures that `targets` asks for. A name may be both a figure's and a claim's."""
    config, sections = study.config, study.sections()
    known: dict[str, list[Table]] = defaultdict(list)
    for section in sections:
        for table in section.tables:
            known[table.name].append(table)
        for plot in section.plots:
            known[plot.name] += plot.tables
    for rule in rules:
        known[rule.name] += rule.tables
    targets = [config.paper.targets.get(target, target) for target in config.targets]
    for given, target in zip(config.targets, targets, strict=True):
        if target not in known:
            close = close_matches(given, [*known, *config.paper.targets])
            raise UserError(f"targets: there is no figure or table named {given}, and no such claim. {close}")
        if not any(known[target][0] in part.tables for part in parts):
            raise UserError(f"targets: study {config.name} does not measure what {given} shows.")
    wanted = [table for target in targets for table in known[target]]
    return [part for part in parts if any(t in wanted for t in part.tables)], [p for p in plots if p.name in targets]


def close_matches(name: str, known: Iterable[str]) -> str:
    return f"Close: {', '.join(difflib.get_close_matches(name, list(known), n=3, cutoff=0.3)) or 'none'}."


def read_evidence(work: Work[Any]) -> Evidence:
    """Return the input `tables`, as read from their files in the study's folder."""
    return Evidence.read(work.config, work.out.folder, [task.context[0] for task in work.task.inputs["tables"]])


@computed()
def join_table(work: Work[Any]) -> None:
    """Write every part's rows of one table, with the authors' numbers as `paper_<column>` beside their models."""
    table, parts, beside = work.task.context
    rows = work.labelled(parts, table)
    if rows.empty:
        rows = pd.DataFrame(columns=[*parts[0].labels, *table.columns])
    write_csv(with_paper_columns(rows, beside), work.out.new_file(table.file))


def with_paper_columns(table: pd.DataFrame, beside: Iterable[Figures]) -> pd.DataFrame:
    for figures in beside:
        matches = (table[list(figures.where)] == pd.Series(figures.where)).all(axis=1)
        for row, model in table["model"][matches & table["model"].isin(list(figures.models))].items():
            for column, value in zip(figures.columns, figures.models[model], strict=True):
                table.loc[row, f"paper_{column}"] = value
    return table


@computed()
def draw_figure(work: Work[ResultSpec]) -> None:
    draw(work.task.context, read_evidence(work), work.out.new_file)


@computed()
def judge_claims(work: Work[ResultSpec]) -> None:
    write_json(work.out.new_file("claims.json"), ledger(read_evidence(work), work.task.context))


@computed()
def write_report(work: Work[ReportSpec]) -> None:
    study, evidence, folder = work.task.context, read_evidence(work), work.out.folder
    origin = write_provenance(work, work.spec["missing"])
    pngs = [folder / task.files[0] for task in work.task.inputs["figures"]]
    pictures = {png.stem: png.read_bytes() for png in pngs if is_drawn(png)}
    words = prose(study, evidence, json.loads((folder / "claims.json").read_bytes()), origin)
    work.out.new_file("README.md").write_text(markdown_summary(study, pictures, words), encoding="utf-8")
    exported = any(GENERATIONS.file in task.files for task in work.task.inputs["exports"])
    page = report_page(evidence, study.sections(), pictures, folder / GENERATIONS.file if exported else None, **words)
    work.out.new_file("report.html").write_text(page, encoding="utf-8")
    seal_folder(work, study.folder_kind)


def write_provenance(work: Work[Any], missing: dict[str, str]) -> dict[str, Any]:
    """A model with packages of its own is meant to have other versions, so its artifacts are left out."""
    ran = [task for task in reachable([work.task]) if runs_a_model(task) and "environment" not in task.inputs]
    manifests = [work.artifact_of(task).manifest() for task in ran]
    origin = provenance(work.config, missing, [found.get("versions", {}) for found in manifests if found["key"]])
    write_json(work.out.new_file("provenance.json"), origin)
    return origin


def seal_folder(work: Work[Any], kind: str) -> None:
    """Write the manifest that lists the report and every file that it was made from."""
    for name in (name for task in work.task.needs for name in task.files):
        work.out.new_file(name)
    work.out.seal(kind=kind)
