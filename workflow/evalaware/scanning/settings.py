"""A scan's settings. `conf/scan/default.yaml` says what each one means."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import NonNegativeInt

from evalaware.config.base import LocalPath, Settings
from evalaware.config.compose import composed
from evalaware.config.schema import Config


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
    score: str | None
    fields: Fields = Fields()
    before: LocalPath | None
    measure_judge: bool
    shown: NonNegativeInt


class ScanConfig(Config):
    scan: Scan


def compose_scan(overrides: Sequence[str], config_dir: Path | None) -> ScanConfig:
    # The default study has a demonstration, and a scan steers nothing.
    return composed(
        ScanConfig, lambda values, _: values.pop("dose_response", None), ["+scan=default", *overrides], config_dir
    )
