"""A finished study as it can be committed: small, with no prompt's text and no path of the machine."""

import json
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from evalaware.config.base import PUBLIC
from evalaware.config.schema import UNKEYED
from evalaware.errors import UserError
from evalaware.measurements import claim_rules, known_tables
from evalaware.report.drawing import is_drawn
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import ledger
from evalaware.store import migrations
from evalaware.store.artifact import Artifact
from evalaware.store.folder import replacing, settle
from evalaware.store.keys import key_of
from evalaware.store.spreadsheet import write_csv
from evalaware.study.config import StudyConfig, compose
from evalaware.study.exports import GENERATIONS
from evalaware.study.joining import joined_provenance, joined_tables
from evalaware.study.report import report_from_tables

KIND = "snapshot"


def snapshot(folder: Path, out: Path | None = None) -> Path:
    finished, origin = finished_study(folder), stored_provenance(folder)
    if origin["missing"]:
        raise UserError(f"{folder} is incomplete: its report says what is missing.")
    config = _config_of(origin["config"])
    tables = [GENERATIONS, *known_tables(config).values()]
    left_out = [table.file for table in tables if table.quotes_text]
    # A snapshot holds no adapter, without which a tuned checkpoint's direction is of no use.
    left_out += [f"directions/{model.name}.safetensors" for model in config.models if model.tunings]
    names = [
        name for name in finished.manifest()["files"] if name not in left_out and not name.endswith((".html", ".pdf"))
    ]
    names = [name for name in names if not name.endswith(".png") or is_drawn(finished.file(name))]
    own_place = folder.resolve().parent / "published" / folder.resolve().name
    out = out or own_place
    _check_target([folder], origin, out, is_own_place=out.resolve() == own_place)
    with replacing(out, KIND, finished.key) as target:
        for name in names:
            shutil.copyfile(finished.file(name), target.new_file(name))
    return out


def redraw(folders: Sequence[Path], out: Path) -> Path:
    """Work out the figures, the verdicts and the report again, from the tables that quote no text.

    Several folders are joined into one study.
    """
    finished = [finished_study(folder) for folder in folders]
    read = comparable_provenance if folders[1:] else stored_provenance
    origin = joined_provenance({folder: read(folder) for folder in folders})
    tables = joined_tables({folder: stored_evidence(folder).tables for folder in folders})
    directions = {
        name: own.file(name) for own in finished for name in own.manifest()["files"] if name.startswith("directions/")
    }
    _check_target(folders, origin, out)
    with replacing(out, KIND, key_of([own.key for own in finished]) if finished[1:] else finished[0].key) as target:
        for name, rows in tables.items():
            write_csv(rows, target.new_file(f"tables/{name}.csv"))
        for name, file in directions.items():
            shutil.copyfile(file, target.new_file(name))
        report_from_tables(_config_of(origin["config"]), origin, target)
    return out


def stored_provenance(folder: Path) -> dict[str, Any]:
    return json.loads(finished_study(folder).file("provenance.json").read_bytes())


def comparable_provenance(folder: Path) -> dict[str, Any]:
    """Return it with the settings that later releases added, and without the controls that they removed."""
    return stored_provenance(folder) | {"config": migrations.without_removed_controls(stored_config(folder).public())}


def stored_claims(folder: Path) -> migrations.Claims:
    """Return each entry of `claims.json` by its id."""

    def by_id(content: dict[str, Any]) -> migrations.Claims:
        return {claim["id"]: claim for claim in content["claims"]}

    def judged_again() -> migrations.Claims:
        evidence = stored_evidence(folder)
        return by_id(ledger(evidence, claim_rules(evidence.config)))

    stored = by_id(json.loads(finished_study(folder).file("claims.json").read_bytes()))
    return migrations.with_verdicts(stored, judged_again)


def stored_config(folder: Path) -> StudyConfig:
    return _config_of(stored_provenance(folder)["config"])


def _config_of(settings: dict[str, Any]) -> StudyConfig:
    whole = _running_defaults() | migrations.with_todays_paper(migrations.with_measurements(settings))
    return StudyConfig.model_validate(whole, context=PUBLIC).with_measurements_switched()


@cache
def _running_defaults() -> dict[str, Any]:
    """Return the settings that only matter while a study runs, and so are not stored."""
    return compose().model_dump(include=UNKEYED)


def stored_evidence(folder: Path) -> Evidence:
    config, files = stored_config(folder), finished_study(folder).manifest()["files"]
    tables = [table for table in known_tables(config).values() if table.file in files and not table.quotes_text]
    stored = Evidence.read(config, folder, tables).tables
    return Evidence(config, {name: rows.rename(columns=migrations.RENAMED_COLUMNS) for name, rows in stored.items()})


def finished_study(study: Path) -> Artifact:
    manifest = Artifact(study, "").manifest()
    finished = Artifact(study, manifest["key"])
    if manifest["key"] is None or "claims.json" not in manifest["files"]:
        raise UserError(f"{study} is not a finished study. Run it first.")
    if changed := [name for name in manifest["files"] if not finished.is_intact(name)]:
        raise UserError(
            f"{study / changed[0]} has changed since it was written. "
            "Restore it, or repeat the command that wrote it, which keeps your version beside its own."
        )
    return finished


def _check_target(sources: Sequence[Path], origin: dict[str, Any], out: Path, *, is_own_place: bool = False) -> None:
    """Raise an error unless `out` is empty, or an earlier snapshot of the same study.

    A name such as `quick` serves for any model, so away from the study's own place no model may be lost either.
    """
    if out.resolve() in [source.resolve() for source in sources]:
        raise UserError("--out must not be the study's own folder.")
    settle(out)
    if Artifact(out, "").manifest().get("kind") != KIND:
        if out.is_dir() and (other := next(out.iterdir(), None)):
            raise UserError(
                f"{out} holds other files, such as {other.name}. Give an empty folder, or an earlier snapshot's."
            )
        return
    try:
        earlier = json.loads((out / "provenance.json").read_bytes())
        name, models = earlier["study"], list(earlier["models"])
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        raise UserError(f"{out} holds a snapshot whose provenance.json is damaged. Give another folder.") from None
    if name != origin["study"] or not (is_own_place or set(models) <= set(origin["models"])):
        raise UserError(
            f"{out} holds a snapshot of another study: {name}, with {', '.join(models)}. Give another folder."
        )
