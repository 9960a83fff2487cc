"""A folder of results that one command writes as a whole, such as a scan's or a snapshot's."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from evalaware.errors import UserError
from evalaware.store.artifact import MANIFEST, Artifact
from evalaware.store.edits import keep_if_changed
from evalaware.store.files import refuse_to_replace
from evalaware.store.migrations import files_of_unfinished_run

DRAFT = ".evalaware-draft"


def claim_folder(folder: Path, kind: str, names: Iterable[str] = ()) -> None:
    """Raise an error if one of these names is taken by a file that no command of this kind wrote."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"--out {folder} is a file. Give a folder.")
    settle(folder)
    _refuse_foreign(folder, kind, names)


def settle(folder: Path) -> None:
    """Move in the draft that a killed command left, if it is whole, and otherwise remove it."""
    if (folder / DRAFT / MANIFEST).is_file():
        _move_in(folder, _make_room(folder))
    shutil.rmtree(folder / DRAFT, ignore_errors=True)


@contextmanager
def replacing(folder: Path, kind: str, key: str) -> Iterator[Artifact]:
    """Yield an empty draft, whose files replace the earlier ones once all are written. On an error none do."""
    claim_folder(folder, kind)
    draft = Artifact(folder / DRAFT, key)
    try:
        yield draft
        _refuse_foreign(folder, kind, draft.written)
        draft.seal(kind=kind)
        names = _make_room(folder)
    except BaseException:
        shutil.rmtree(draft.folder, ignore_errors=True)
        raise
    _move_in(folder, names)


def _refuse_foreign(folder: Path, kind: str, names: Iterable[str]) -> None:
    manifest = Artifact(folder, "").manifest()
    ours = [MANIFEST, *manifest["files"], *files_of_unfinished_run(folder)] if manifest.get("kind") == kind else []
    refuse_to_replace(folder / name for name in [*names, MANIFEST] if name not in ours or (folder / name).is_dir())


def _make_room(folder: Path) -> list[str]:
    """Do all that needs disk space, and return the files that are still to be replaced or removed."""
    old, new = (Artifact(own, "").manifest()["files"] for own in (folder, folder / DRAFT))
    names = [name for name in old | new if name not in new or (folder / DRAFT / name).exists()]
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        keep_if_changed(folder / name, [files[name]["crc32"] for files in (old, new) if name in files])
    return names


def _move_in(folder: Path, names: list[str]) -> None:
    for name in [*names, MANIFEST]:
        if (drafted := folder / DRAFT / name).exists():
            shutil.move(drafted, folder / name)
        elif (folder / name).is_file():
            (folder / name).unlink()
    shutil.rmtree(folder / DRAFT)
