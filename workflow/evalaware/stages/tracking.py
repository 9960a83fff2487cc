"""A finished study's files → one wandb run for each model and stage, and one for the study."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from evalaware.report.catalogue import TEXT_TABLES
from evalaware.report.tracking import Bundle, Chart, Run, log_runs
from evalaware.stages.work import Work
from evalaware.store.files import write_json
from evalaware.store.spreadsheet import read_csv

# Any other table goes to the study's run.
STAGE_TABLES = {
    "training": ("losses",),
    "representation": ("classification", "probes", "probe_controls", "prompt_counts"),
    "verbalization": ("verbalization", "judge_scores", "agreement", "confusion", "samples"),
    "coupling": ("coupling", "coupling_peaks", "coupling_tests"),
    "steering": (
        *("steering_cells", "steering_baseline", "steering_best", "steering_tests", "steering_controls"),
        *("elicited_cells", "elicited_controls", "breakdown", "steered_samples"),
    ),
}
CHARTS = {
    "loss": Chart("losses", "loss", ("method",), "Training loss", x="step"),
    "auroc_by_layer": Chart("classification", "auroc", ("readout",), "AUROC by layer"),
    "coupling_by_layer": Chart("coupling", "rho", ("judge", "readout"), "Spearman ρ by layer"),
    "steering_grid": Chart("steering_cells", "delta", ("alpha",), "ΔJ by layer and α"),
}
VERDICTS = ("scope", "consistent", "as_published", "controlled")


def tracking(work: Work) -> None:
    config, report = work.config, work.input("report")
    files = {
        name: report.file(name)
        for name in report.manifest()["files"]
        if config.tracking.upload_text or not _quotes_text(Path(name))
    }
    tables = {path.stem: read_csv(path) for path in files.values() if path.suffix == ".csv"}
    runs = [*_model_runs(work, tables), _study_run(config.name, files, tables)]
    log_runs(runs, config, work.out.folder, version=work.task.key)
    write_json(work.out.new_file("runs.json"), {"format_version": 1, "runs": {run.name: run.id for run in runs}})


def _quotes_text(file: Path) -> bool:
    return file.stem in TEXT_TABLES or file.suffix == ".html"


def _model_runs(work: Work, tables: dict[str, pd.DataFrame]) -> Iterator[Run]:
    probes = work.inputs("directions") if "directions" in work.task.inputs else []
    directions = {
        model.name: Bundle("direction", {"direction.safetensors": probe.file("arrays.safetensors")})
        for model, probe in zip(work.config.models, probes, strict=False)
    }
    for model in work.config.models:
        rows = {
            name: table[table["model"].astype(str) == model.name] for name, table in tables.items() if "model" in table
        }
        for stage, names in STAGE_TABLES.items():
            own = {name: rows[name] for name in names if len(rows.get(name, ()))}
            charts = {name: chart for name, chart in CHARTS.items() if chart.table in own}
            bundle = directions.get(model.name) if stage == "representation" else None
            if own or bundle:
                yield Run(work.config.name, stage, model.name, own, charts, bundle=bundle)


def _study_run(study: str, files: dict[str, Path], tables: dict[str, pd.DataFrame]) -> Run:
    # The nulls are thousands of draws for each model, which a figure shows better than a table.
    elsewhere = {"probe_nulls", *(name for names in STAGE_TABLES.values() for name in names)}
    own = {name: table for name, table in tables.items() if name not in elsewhere or "model" not in table}
    if "claims.json" in files:
        own["claims"] = pd.DataFrame(map(_claim_row, json.loads(files["claims.json"].read_bytes())["claims"]))
    figures = {path.stem: path for path in files.values() if path.suffix == ".png"}
    # provenance.json stays behind: its config is each run's config, with a served judge's address too.
    results = {name: path for name, path in files.items() if path.suffix in (".csv", ".html") or name == "claims.json"}
    return Run(study, "study", None, own, figures=figures, bundle=Bundle("results", results) if results else None)


def _claim_row(claim: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": claim["id"],
        "reported": (claim.get("reported") or {}).get("text"),
        **{verdict: claim.get(verdict) for verdict in VERDICTS},
        **{f"{verdict}_reason": reason for verdict, reason in claim.get("reasons", {}).items()},
    }
