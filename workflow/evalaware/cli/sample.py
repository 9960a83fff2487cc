"""What `evalaware sample` does alike for a study and for a scan."""

from pathlib import Path

from evalaware.errors import UserError
from evalaware.judges.score import KINDS
from evalaware.paths import RESOURCES
from evalaware.store.files import refuse_to_replace


def check_sample(size: int, path: Path) -> None:
    if size < 1:
        raise UserError("--texts must be at least 1.")
    refuse_to_replace([path])


def say_how_to_label(path: Path, count: int, what: str) -> None:
    print(f"{path}: {count} {what}. Fill in each kind ({', '.join(KINDS)}).")
    print(f"The kinds are explained in {RESOURCES / 'remarks' / 'guide.md'}")
