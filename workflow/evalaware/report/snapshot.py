"""A finished study as it can be committed: small, with no prompt's text and no path of the machine."""

import json
import shutil
from pathlib import Path

from evalaware.errors import UserError
from evalaware.report.catalogue import TEXT_TABLES
from evalaware.store.artifact import Artifact


def snapshot(study: Path, out: Path | None = None) -> Path:
    manifest = Artifact(study, "").manifest()
    finished = Artifact(study, manifest["key"])
    if manifest["key"] is None or not finished.is_built():
        raise UserError(f"{study} is not a finished study. Run it first.")
    if json.loads(finished.file("provenance.json").read_bytes())["missing"]:
        raise UserError(f"{study} is incomplete: its report says what is missing.")
    target = Artifact(out or study.resolve().parent / "published" / study.resolve().name, manifest["key"])
    if target.folder.resolve() == study.resolve():
        raise UserError("--out must not be the study's own folder.")
    if target.manifest()["key"] is None and target.folder.is_dir() and any(target.folder.iterdir()):
        raise UserError(f"{target.folder} holds other files. Give an empty folder, or an earlier snapshot's.")
    for name in manifest["files"]:
        if Path(name).stem not in TEXT_TABLES and not name.endswith((".html", ".pdf")):
            shutil.copyfile(finished.file(name), target.new_file(name))
    target.seal(kind="snapshot")
    return target.folder
