"""Which files in a study's folder are ours, and which of ours someone has changed."""

import json
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evalaware.store.artifact import MANIFEST, Artifact, crc32_of, stays_inside
from evalaware.store.edits import keep_if_changed
from evalaware.store.files import refuse_to_replace, write_atomically, write_json
from evalaware.store.migrations import files_in_job_records, files_of_unfinished_run

LEDGER = ".evalaware/results"
REMOVED_WHEN_UNUSED = ("tables/", "figures/", "directions/")


@dataclass
class Ownership:
    """Each job that writes results lists them with their CRC-32, or with None while it is writing them."""

    folder: Path

    def claim(self, kind: str, results: Sequence[str], others: Iterable[str]) -> None:
        """Refuse to run if a file that we did not write is in the way. Otherwise mark the folder as ours."""
        owner, manifest = self.folder / ".evalaware" / "kind", Artifact(self.folder, "").manifest()
        unlisted = files_of_unfinished_run(self.folder)
        if (owner.read_text() if owner.is_file() else manifest.get("kind")) == kind:
            foreign = [name for name in results if name not in {*self._checksums(), *unlisted}]
        else:
            foreign = [*results, MANIFEST, *(name for name in others if name not in unlisted), ".evalaware/kind"]
        refuse_to_replace(self.folder / name for name in foreign)
        if not owner.is_file():
            write_atomically(owner, kind.encode())

    def record(self, job: str, names: Iterable[str], *, are_written: bool) -> None:
        files = {name: crc32_of(self.folder / name) if are_written else None for name in names}
        write_json(self.folder / LEDGER / f"{job}.json", {"format_version": 1, "files": files})

    def jobs_with_changed_files(self) -> set[str]:
        return {
            job for job, files in self._ledgers().items() if not all(self._is(name, [files[name]]) for name in files)
        }

    def keep_changes(self, *, among: Container[str] | None = None, since: int = 0) -> None:
        """Keep the user's versions of results, which Snakemake deletes before it runs their jobs.

        While jobs run, `since` is the time at which they began, and the files that they are writing are passed over.
        """
        names = [name for name in self._checksums() if not name.startswith((".", "tracking/"))]
        paths = {name: self.folder / name for name in names if among is None or name in among}
        touched = [name for name, path in paths.items() if path.is_file() and path.stat().st_ctime_ns >= since]
        ours = self._checksums()
        for name in (name for name in touched if not (since and None in ours[name])):
            keep_if_changed(self.folder / name, ours[name])

    def remove_all_but(self, current: Collection[str]) -> None:
        """Remove the results that earlier settings gave, unless someone has changed them."""
        for name, checksums in self._checksums().items():
            if name.startswith(REMOVED_WHEN_UNUSED) and name not in current and self._is(name, checksums):
                (self.folder / name).unlink()

    def _ledgers(self) -> dict[str, dict[str, int | None]]:
        found, root = {}, self.folder / LEDGER
        for path in root.rglob("*.json"):
            with suppress(OSError, ValueError, KeyError):
                files = json.loads(path.read_bytes())["files"]
                job = path.relative_to(root).as_posix().removesuffix(".json")
                found[job] = {name: files[name] for name in files if stays_inside(name)}
        return found

    def _checksums(self) -> dict[str, set[int | None]]:
        """Return every checksum that a file of ours may have."""
        in_manifest = {name: file["crc32"] for name, file in Artifact(self.folder, "").manifest()["files"].items()}
        found = defaultdict(set)
        for files in (in_manifest, *self._ledgers().values()):
            for name, checksum in files.items():
                found[name].add(checksum)
        for name, checksum in files_in_job_records(self.folder).items():
            found[name] |= {checksum} - {None}  # no job of an earlier release is writing it now
        return found

    def _is(self, name: str, checksums: Collection[int | None]) -> bool:
        return (path := self.folder / name).is_file() and crc32_of(path) in checksums
