"""A finished study as it can be committed: small, with no prompt's text and no path of the machine."""

import json
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from evalaware.config.base import PUBLIC
from evalaware.config.schema import UNKEYED
from evalaware.errors import UserError
from evalaware.measurements.ledger import ledger
from evalaware.report.drawing import draw, is_drawn
from evalaware.report.evidence import Evidence
from evalaware.report.page import report_page
from evalaware.store.artifact import Artifact
from evalaware.store.files import refuse_to_replace, write_json
from evalaware.store.keys import key_of
from evalaware.store.spreadsheet import write_csv
from evalaware.studies.joining import joined_provenance, joined_tables
from evalaware.studies.registry import StudyConfig, compose, study_of
from evalaware.studies.replication.exports import GENERATIONS
from evalaware.studies.replication.prose import markdown_summary, prose
from evalaware.studies.replication.results import claim_rules
from evalaware.studies.replication.study import Study


def snapshot(folder: Path, out: Path | None = None) -> Path:
    finished = finished_study(folder)
    if stored_provenance(folder)["missing"]:
        raise UserError(f"{folder} is incomplete: its report says what is missing.")
    study = stored_study(folder)
    tables = [GENERATIONS, *(table for section in study.sections() for table in section.tables)]
    left_out = [table.file for table in tables if table.quotes_text]
    # A snapshot holds no adapter, without which a tuned checkpoint's direction is of no use.
    left_out += [f"directions/{model.name}.safetensors" for model in study.config.models if model.tunings]
    names = [
        name for name in finished.manifest()["files"] if name not in left_out and not name.endswith((".html", ".pdf"))
    ]
    names = [name for name in names if not name.endswith(".png") or is_drawn(finished.file(name))]
    target = _target([finished], out or folder.resolve().parent / "published" / folder.resolve().name, names)
    for name in names:
        shutil.copyfile(finished.file(name), target.new_file(name))
    target.seal(kind="snapshot")
    return target.folder


def redraw(folders: Sequence[Path], out: Path) -> Path:
    """Work out the figures, the verdicts and the report again, from the tables that quote no text.

    Several folders are joined into one study.
    """
    finished = [finished_study(folder) for folder in folders]
    origin = joined_provenance({folder: stored_provenance(folder) for folder in folders})
    study = _study_with(origin["config"])
    config = study.config
    evidence = Evidence(config, joined_tables({folder: stored_evidence(folder).tables for folder in folders}))
    targets = [config.paper.targets.get(target, target) for target in config.targets]
    plots = [p for section in study.sections() for p in section.plots if p.tables[0].name in evidence.tables]
    plots = [plot for plot in plots if plot.when(config) and (plot.name in targets or not targets)]
    tables = {f"tables/{name}.csv": rows for name, rows in evidence.tables.items()}
    directions = {
        name: own.file(name) for own in finished for name in own.manifest()["files"] if name.startswith("directions/")
    }
    written = ["provenance.json", "claims.json", "README.md", "report.html", *(name for p in plots for name in p.files)]
    target = _target(finished, out, [*tables, *directions, *written])
    write_json(target.new_file("provenance.json"), origin)
    for name, rows in tables.items():
        write_csv(rows, target.new_file(name))
    for name, file in directions.items():
        shutil.copyfile(file, target.new_file(name))
    drawn = [plot.name for plot in plots if draw(plot, evidence, target.new_file, or_note=False)]
    write_json(claims := target.new_file("claims.json"), ledger(evidence, claim_rules(study)))
    words = prose(study, evidence, json.loads(claims.read_bytes()), origin)
    target.new_file("README.md").write_text(markdown_summary(study, drawn, words), encoding="utf-8")
    pictures = {name: (target.folder / "figures" / f"{name}.png").read_bytes() for name in drawn}
    page = report_page(evidence, study.sections(), pictures, None, **words)
    target.new_file("report.html").write_text(page, encoding="utf-8")
    target.seal(kind="snapshot")
    return target.folder


def stored_provenance(folder: Path) -> dict[str, Any]:
    return json.loads(finished_study(folder).file("provenance.json").read_bytes())


def stored_study(folder: Path) -> Study:
    return _study_with(stored_provenance(folder)["config"])


def _study_with(settings: dict[str, Any]) -> Study:
    """The defaults stand in for what only matters while a study runs, and for what claims have gained since."""
    defaults = compose()
    today = {name: claim.model_dump() for name, claim in defaults.claims.items() if name in settings["claims"]}
    stored = settings | {"claims": OmegaConf.to_container(OmegaConf.merge(today, settings["claims"]))}
    return study_of(StudyConfig.model_validate(defaults.model_dump(include=UNKEYED) | stored, context=PUBLIC))


def stored_evidence(folder: Path) -> Evidence:
    study, files = stored_study(folder), finished_study(folder).manifest()["files"]
    tables = [table for section in study.sections() for table in section.tables if table.file in files]
    return Evidence.read(study.config, folder, [table for table in tables if not table.quotes_text])


def finished_study(study: Path) -> Artifact:
    manifest = Artifact(study, "").manifest()
    finished = Artifact(study, manifest["key"])
    if manifest["key"] is None or "claims.json" not in manifest["files"]:
        raise UserError(f"{study} is not a finished study. Run it first.")
    if changed := [name for name in manifest["files"] if not finished.is_intact(name)]:
        raise UserError(f"{study / changed[0]} has changed since it was written. Restore it, or run the study again.")
    return finished


def _target(sources: Sequence[Artifact], folder: Path, names: Iterable[str]) -> Artifact:
    """Return the snapshot that these files can be written to without harm to any other file."""
    target = Artifact(folder, key_of([source.key for source in sources]) if sources[1:] else sources[0].key)
    if folder.resolve() in [source.folder.resolve() for source in sources]:
        raise UserError("--out must not be the study's own folder.")
    if target.manifest().get("kind") != "snapshot" and folder.is_dir() and (other := next(folder.iterdir(), None)):
        raise UserError(
            f"{folder} holds other files, such as {other.name}. Give an empty folder, or an earlier snapshot's."
        )
    refuse_to_replace(folder / name for name in names if name not in target.manifest()["files"])
    return target
