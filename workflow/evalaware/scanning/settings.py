"""A scan's settings. `conf/scan/default.yaml` says what each one means."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt

from evalaware.config.base import LocalPath, OneOrMore, Settings
from evalaware.config.compose import composed
from evalaware.config.judge import Judge
from evalaware.config.library import Library
from evalaware.config.schema import Config
from evalaware.errors import UserError

Share = Annotated[float, Field(ge=0, le=1)]
Word = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]


class Fields(Settings):
    messages: str | None = None
    system: str | None = None
    prompt: str | None = None
    reasoning: str | None = None
    response: str | None = None
    id: str | None = None
    epoch: str | None = None
    task: str | None = None
    model: str | None = None


class Scan(Settings):
    by: OneOrMore[Word]
    pair_by: Word | None
    baseline: Word | None
    confirm: Judge | None
    confirm_share: Share
    fail_above: Share | None
    before: LocalPath | None
    score: str | None
    fields: Fields = Fields()
    measure_judge: bool
    shown: NonNegativeInt | None
    to_label: NonNegativeInt
    viewer: Annotated[str, Field(pattern=r"^https?://")]


class ScanConfig(Config):
    scan: Scan


def compose_scan(overrides: Sequence[str], config_dir: Path | None) -> ScanConfig:
    """A scan is logged to wandb only if it is asked to be."""
    is_tracked = any(re.match(r"\+*tracking[.=]", override) for override in overrides)
    defaults = ["+scan=default"] if is_tracked else ["+scan=default", "tracking=off"]
    return composed(ScanConfig, _expand, [*defaults, *map(_spelt_out, overrides)], config_dir)


def _spelt_out(override: str) -> str:
    """Let `scan.confirm=api scan.confirm.model=M` work as `judge=api judge.model=M` does."""
    override = re.sub(r"^scan\.confirm=(?!null$|\{)", "scan.confirm.like=", override)
    return re.sub(r"^\+*(?=scan\.confirm\.)", "++", override)


def _expand(values: dict[str, Any], library: Library) -> None:
    values.pop("dose_response", None)  # the default study has a demonstration, and a scan steers nothing
    scan = values["scan"]
    if isinstance(scan["by"], str):
        scan["by"] = [scan["by"]]
    if isinstance(scan["baseline"], bool):
        scan["baseline"] = str(scan["baseline"]).lower()
    if scan["confirm"] is not None:
        if not scan["confirm"].keys() & {"like", "kind"}:
            raise UserError("The second judge has settings, but no name. Add one, such as scan.confirm=api.")
        scan["confirm"] = library.judge(scan["confirm"], values["judge"])
