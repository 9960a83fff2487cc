"""How a resolved config reaches the Snakefile: from the launcher, to a cluster job, or within one process."""

import io
import os
import re
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from evalaware.dag.arguments import from_json, to_json
from evalaware.dag.contents import contents_of
from evalaware.dag.forecast import Forecast
from evalaware.paths import ROOT, user_path
from evalaware.store.files import write_atomically
from evalaware.store.keys import key_of
from evalaware.study.config import StudyConfig

# Snakemake would pass --config to cluster jobs through a shell. These variables reach them untouched.
CONFIG_FILE, LAUNCHER = "EVALAWARE_CONFIG", "EVALAWARE_LAUNCHER"
REFUSAL = "Error: "
# Snakemake reads braces and angle brackets in a path as its own, and does not quote the others for a cluster.
AWKWARD = re.compile(r"""[{}<>'"$`\\%\n]""")


class Handover(NamedTuple):
    configs: list[StudyConfig]  # the configured study's comes first
    folders: list[str]  # as the rules name them
    main_environment: bool = True  # whether jobs without packages of their own have a conda environment too
    is_checked: bool = False  # whether the check before the run has been made, or must not be
    receive: Callable[[Forecast], None] | None = None

    def saved(self, path: Path, overrides: Mapping[str, str] | None = None) -> dict[str, str]:
        """Write it, and return the variable that leads to it a Snakefile with these overrides, or with any."""
        write_atomically(path, to_json(self).encode())
        return {CONFIG_FILE if overrides is None else f"{CONFIG_FILE}_{key_of(overrides)}": str(path)}


HANDED_IN_THIS_PROCESS: ContextVar[Handover | None] = ContextVar("handover", default=None)
_PARSED: list[Forecast] = []


def handed_over(overrides: Mapping[str, str]) -> Handover | None:
    path = os.environ.get(f"{CONFIG_FILE}_{key_of(overrides)}") or os.environ.get(CONFIG_FILE)
    return HANDED_IN_THIS_PROCESS.get() or (
        Handover(*from_json(Path(path).read_text(encoding="utf-8"))) if path else None
    )


def forecast_of(config: StudyConfig) -> Forecast:
    """Return the forecast of a resolved study, for which Snakemake reads the Snakefile and nothing is changed.

    Reading takes half a second, so studies with the same measurements, tables and figures share their rules.
    """
    from snakemake.api import SnakemakeApi
    from snakemake.settings.types import OutputSettings, ResourceSettings

    for earlier in (own for own in _PARSED if own.config.measurements == config.measurements):
        forecast = Forecast(config, earlier.rules, earlier.shown_folder)
        if contents_of(forecast).files_by_measurement() == contents_of(earlier).files_by_measurement():
            return forecast
    token = HANDED_IN_THIS_PROCESS.set(Handover([config], ["study"], is_checked=True, receive=_PARSED.append))
    try:
        with SnakemakeApi(OutputSettings(dryrun=True)) as api, redirect_stdout(io.StringIO()):
            api.workflow(ResourceSettings(cores=1), snakefile=ROOT / "Snakefile").list_rules()
    finally:
        HANDED_IN_THIS_PROCESS.reset(token)
    return _PARSED[-1]


def folder_for_snakemake(config: StudyConfig) -> Path:
    """Return the study's folder as the user gave it, or through a link if Snakemake cannot take that path."""
    folder = user_path(config.folder)
    folder = folder.resolve() if folder.name in ("", "..") else folder
    if AWKWARD.search(folder.name):
        return linked(folder)
    return linked(folder.parent) / folder.name if AWKWARD.search(str(folder)) else folder


def linked(path: Path) -> Path:
    """Return a link to the path, with a plain name, in the user's cache folder."""
    link = user_cache_path("evalaware", ensure_exists=True) / key_of(str(path.resolve()))
    with suppress(FileExistsError):
        link.symlink_to(path.resolve())
    return link
