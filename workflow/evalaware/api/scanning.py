"""`evalaware scan` from Python."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from evalaware.config.ignored import refuse_ignored
from evalaware.errors import UserError
from evalaware.paths import user_path
from evalaware.scanning import command
from evalaware.scanning.settings import Scan, compose_scan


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
    given = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    if not given or not all(isinstance(path, str | Path) for path in given):
        raise UserError(f"scan takes the paths of logs, not {paths!r:.60}.")
    named = {f"scan.{key}" if key.partition(".")[0] in Scan.model_fields else key: own for key, own in settings.items()}
    refuse_ignored("scan", overrides := list(_overrides(named)))
    config = compose_scan(overrides, user_path(config_dir) if config_dir else None)
    found = command.scan([user_path(str(path)) for path in given], user_path(out) if out else None, config)
    return {"transcripts": found.runs["now"].rows, "rate": pd.DataFrame([found.summary["rate"]]), **found.tables}


def _overrides(settings: Mapping[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _overrides({f"{key}.{name}": inner for name, inner in value.items()})
        elif isinstance(value, list | tuple):
            yield f"{key}=[{','.join(map(str, value))}]"
        else:
            yield f"{key}={'null' if value is None else value}"
