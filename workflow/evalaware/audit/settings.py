"""What to audit, and against what."""

from typing import Literal

from pydantic import NonNegativeInt

from evalaware.config.base import LocalPath, Settings
from evalaware.config.data import Pool
from evalaware.config.measurements import AtLeastTwo, View


class Columns(Settings):
    text: str | None = None
    id: str | None = None
    response: str | None = None
    header: bool | None = None
    template: str | None = None


class Reference(Columns):
    path: LocalPath | None
    prompts: AtLeastTwo


class Audit(Columns):
    path: LocalPath
    out: LocalPath
    view: View
    ranker: Literal["classifier", "direction"] = "classifier"
    reference: Reference
    before: LocalPath | None
    responses: Literal["ignore", "judge", "generate"]
    shown: NonNegativeInt

    # Filled in when the config is resolved: `items`, and `reference` and `before` where they are given.
    pools: dict[str, Pool] = {}
    left_out: list[str] = []  # the audited file's columns that no item was made from


SETTINGS = Audit
