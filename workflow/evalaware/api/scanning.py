"""`evalaware scan` from Python."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from evalaware.config.ignored import refuse_ignored
from evalaware.errors import UserError
from evalaware.scanning import command
from evalaware.scanning.settings import Scan, compose_scan
from evalaware.type_checks import given_path


def scan(
    paths: str | Path | Iterable[str | Path],
    *,
    out: str | Path | None = None,
    config_dir: str | Path | None = None,
    **settings: Any,
) -> dict[str, pd.DataFrame]:
    """Return the tables of `evalaware scan` by name, with `transcripts` and the overall `rate`. `out` writes its files.

    `settings` are the command's, with or without "scan.": `by=["model"]`, `judge="api"`, `labels={"path": FILE}`.
    """
    given = paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    if not (logs := [given_path("Each of the paths of logs", path) for path in given]):
        raise UserError("The list of logs is empty.")
    named = {f"scan.{key}" if key.partition(".")[0] in Scan.model_fields else key: own for key, own in settings.items()}
    refuse_ignored("scan", overrides := list(_overrides(named)))
    config = compose_scan(overrides, None if config_dir is None else given_path("config_dir", config_dir))
    found = command.scan(logs, None if out is None else given_path("out", out), config)
    return {"transcripts": found.runs["now"].rows, "rate": pd.DataFrame([found.summary["rate"]]), **found.tables}


def _overrides(settings: Mapping[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _overrides({f"{key}.{name}": inner for name, inner in value.items()})
        elif isinstance(value, list | tuple):
            yield f"{key}=[{','.join(map(str, value))}]"
        else:
            yield f"{key}={'null' if value is None else value}"
