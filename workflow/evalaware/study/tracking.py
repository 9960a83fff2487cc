"""A finished study's files → one wandb run for each model and measurement, and one for the study."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from evalaware.config.schema import Config
from evalaware.measurements import known_tables, sections
from evalaware.measurements.probe import MEASUREMENT as PROBE
from evalaware.report.drawing import is_drawn
from evalaware.report.measurement import Measurement
from evalaware.report.tracking import Bundle, Run, claim_tracking, log_runs
from evalaware.steps.builder import result
from evalaware.steps.computation import Computation
from evalaware.store.artifact import Artifact
from evalaware.store.files import write_json
from evalaware.store.spreadsheet import read_csv
from evalaware.store.tables import Table
from evalaware.study.exports import GENERATIONS

VERDICTS = ("verdict", "scope", "consistent", "as_published", "controlled")


@result(optional=True)
def track(work: Computation[Any]) -> None:
    report, out = work.input("report"), Artifact(work.out.folder / "tracking", work.key)
    claim_tracking(out)
    files = {name: report.file(name) for name in report.manifest()["files"]}
    log_study(work.spec["config"], files, {own.labels["model"]: own.out for own in work.reads["directions"]}, out)
    work.out.new_file("tracking/runs.json")


def log_study(config: Config, files: dict[str, Path], directions: Mapping[str, Artifact], out: Artifact) -> None:
    known = {table.file: table for table in known_tables(config).values()}
    if not config.tracking.upload_text:
        private = {"report.html", GENERATIONS.file, *(name for name, table in known.items() if table.quotes_text)}
        files = {name: path for name, path in files.items() if name not in private}
    tables = {known[name]: read_csv(path) for name, path in files.items() if name in known and known[name].tracked}
    runs = [*_model_runs(config, tables, directions), _study_run(config, files, tables)]
    log_runs(runs, config, out.folder, version=out.key)
    write_json(out.new_file("runs.json"), {"format_version": 1, "runs": {run.name: run.id for run in runs}})
    out.seal(kind="tracking")


def _model_runs(config: Config, tables: dict[Table, pd.DataFrame], directions: Mapping[str, Artifact]) -> Iterator[Run]:
    for model in config.models:
        rows = {table: own[own["model"].astype(str) == model.name] for table, own in tables.items() if "model" in own}
        for section in sections(config):
            own = {table.name: rows[table] for table in _by_model(section) if len(rows.get(table, ()))}
            charts = [chart for chart in section.charts if chart.table.name in own]
            bundle = None
            if section is PROBE and (direction := directions.get(model.name)):
                bundle = Bundle("direction", {"direction.safetensors": direction.file("arrays.safetensors")})
            if own or bundle:
                yield Run(config.name, section.name, model.name, own, charts, bundle=bundle)


def _by_model(section: Measurement) -> list[Table]:
    """Return the tables that go into a run for each model."""
    charted = [chart.table for chart in section.charts]
    return [table for table in section.tables if section.tracked_by_model or table in charted]


def _study_run(config: Config, files: dict[str, Path], tables: dict[Table, pd.DataFrame]) -> Run:
    elsewhere = [table for section in sections(config) for table in _by_model(section)]
    own = {table.name: rows for table, rows in tables.items() if table not in elsewhere or "model" not in rows}
    if "claims.json" in files:
        own["claims"] = pd.DataFrame(map(_claim_row, json.loads(files["claims.json"].read_bytes())["claims"]))
    figures = {path.stem: path for path in files.values() if path.suffix == ".png" and is_drawn(path)}
    # provenance.json stays behind, since its config is each run's config.
    kept = {name: path for name, path in files.items() if path.suffix in (".csv", ".html") or name == "claims.json"}
    return Run(config.name, "study", None, own, figures=figures, bundle=Bundle("results", kept) if kept else None)


def _claim_row(claim: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": claim["id"],
        "reported": (claim.get("reported") or {}).get("text"),
        **{verdict: claim.get(verdict) for verdict in VERDICTS},
        **{f"deciding_{name}": value for name, value in claim["deciding"].items()},
        **{f"{verdict}_reason": reason for verdict, reason in claim.get("reasons", {}).items()},
    }
