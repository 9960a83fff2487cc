"""A finished study as it can be committed: small, with no prompt's text and no path of the machine."""

import json
import shutil
from pathlib import Path

from evalaware.claims.evidence import Evidence
from evalaware.config.compose import compose
from evalaware.config.schema import UNKEYED, Config
from evalaware.errors import UserError
from evalaware.report.catalogue import TEXT_TABLES
from evalaware.report.results import write_results
from evalaware.store.artifact import Artifact
from evalaware.store.spreadsheet import read_csv


def snapshot(study: Path, out: Path | None = None) -> Path:
    finished = _finished(study)
    if json.loads(finished.file("provenance.json").read_bytes())["missing"]:
        raise UserError(f"{study} is incomplete: its report says what is missing.")
    target = _target(finished, out or study.resolve().parent / "published" / study.resolve().name)
    for name in finished.manifest()["files"]:
        if Path(name).stem not in TEXT_TABLES and not name.endswith((".html", ".pdf")):
            shutil.copyfile(finished.file(name), target.new_file(name))
    target.seal(kind="snapshot")
    return target.folder


def redraw(study: Path, out: Path) -> Path:
    """Figures, verdicts and the summary, worked out again from the tables alone."""
    finished = _finished(study)
    target, evidence = _target(finished, out), stored_evidence(study)
    origin = finished.file("provenance.json")
    for name in ["provenance.json", *(f"tables/{table}.csv" for table in evidence.tables)]:
        shutil.copyfile(finished.file(name), target.new_file(name))
    write_results(evidence, json.loads(origin.read_bytes()), target, page=False)
    target.seal(kind="snapshot")
    return target.folder


def stored_evidence(study: Path) -> Evidence:
    """A stored config lacks what only matters while a study runs, so the defaults stand in."""
    finished = _finished(study)
    stored = json.loads(finished.file("provenance.json").read_bytes())["config"]
    config = Config.model_validate(compose().model_dump(include=UNKEYED) | stored)
    names = [Path(name) for name in finished.manifest()["files"] if name.startswith("tables/")]
    tables = {name.stem: read_csv(finished.file(name.as_posix())) for name in names if name.stem not in TEXT_TABLES}
    return Evidence(config, tables)


def _finished(study: Path) -> Artifact:
    manifest = Artifact(study, "").manifest()
    finished = Artifact(study, manifest["key"])
    if manifest["key"] is None or "claims.json" not in manifest["files"]:
        raise UserError(f"{study} is not a finished study. Run it first.")
    if changed := [name for name in manifest["files"] if not finished.is_intact(name)]:
        raise UserError(f"{study / changed[0]} has changed since it was written. Restore it, or run the study again.")
    return finished


def _target(source: Artifact, folder: Path) -> Artifact:
    target = Artifact(folder, source.key)
    if folder.resolve() == source.folder.resolve():
        raise UserError("--out must not be the study's own folder.")
    if target.manifest().get("kind") != "snapshot" and folder.is_dir() and any(folder.iterdir()):
        raise UserError(f"{folder} holds other files. Give an empty folder, or an earlier snapshot's.")
    return target
