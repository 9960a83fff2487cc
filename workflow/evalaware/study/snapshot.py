"""A finished study as it can be committed: small, with no prompt's text and no path of the machine."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from evalaware.config.base import PUBLIC
from evalaware.config.schema import UNKEYED
from evalaware.errors import UserError
from evalaware.report.drawing import draw, is_drawn
from evalaware.report.evidence import Evidence
from evalaware.report.ledger import ledger
from evalaware.report.page import report_page
from evalaware.steps.migrations import Claims, with_verdicts
from evalaware.store.artifact import Artifact
from evalaware.store.files import write_json
from evalaware.store.folder import replacing, settle
from evalaware.store.keys import key_of
from evalaware.store.spreadsheet import write_csv
from evalaware.study.exports import GENERATIONS
from evalaware.study.joining import joined_provenance, joined_tables
from evalaware.study.prose import markdown_summary, prose
from evalaware.study.registry import StudyConfig, compose, study_of
from evalaware.study.results import claim_rules
from evalaware.study.study import Study

KIND = "snapshot"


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
    own_place = folder.resolve().parent / "published" / folder.resolve().name
    out = out or own_place
    _check_target([folder], stored_provenance(folder), out, is_own_place=out.resolve() == own_place)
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
    _check_target(folders, origin, out)
    with replacing(out, KIND, key_of([own.key for own in finished]) if finished[1:] else finished[0].key) as target:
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
    return out


def stored_provenance(folder: Path) -> dict[str, Any]:
    return json.loads(finished_study(folder).file("provenance.json").read_bytes())


def comparable_provenance(folder: Path) -> dict[str, Any]:
    """Return it with the settings that later releases added, and without the controls that they removed."""
    settings = stored_study(folder).config.public()
    for name, claim in compose().claims.items():
        settings["claims"][name]["control"] = {key: settings["claims"][name]["control"][key] for key in claim.control}
    return stored_provenance(folder) | {"config": settings}


def stored_claims(folder: Path) -> Claims:
    """Return each entry of `claims.json` by its id."""

    def by_id(content: dict[str, Any]) -> Claims:
        return {claim["id"]: claim for claim in content["claims"]}

    stored = by_id(json.loads(finished_study(folder).file("claims.json").read_bytes()))
    return with_verdicts(stored, lambda: by_id(ledger(stored_evidence(folder), claim_rules(stored_study(folder)))))


def stored_study(folder: Path) -> Study:
    return _study_with(stored_provenance(folder)["config"])


def _study_with(settings: dict[str, Any]) -> Study:
    """The defaults stand in for what only matters while a study runs, and for what claims have gained since."""
    defaults = compose()
    today = {name: claim.model_dump() for name, claim in defaults.claims.items()}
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
