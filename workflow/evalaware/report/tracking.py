"""Writes runs to wandb, offline or online. Logging a study again replaces its runs."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from evalaware.config.schema import Config
from evalaware.errors import UserError
from evalaware.report.measurement import Chart
from evalaware.store.artifact import MANIFEST, Artifact
from evalaware.store.files import refuse_to_replace
from evalaware.store.keys import key_of
from evalaware.store.migrations import is_released_tracking

MOST_ROWS = 200_000  # that wandb keeps in a table's artifact, from which its pages read
UPLOAD_SECONDS = 600
FOLDERS = ("wandb", "staging", "cache", "sent")  # that logging empties
# The user's other WANDB_ variables describe runs of their own, and are hidden from these.
CONNECTION = re.compile(r"WANDB_(API_KEY|BASE_URL|ENTITY|CONFIG_DIR|\w+_FILE|\w+_TIMEOUT|INSECURE_DISABLE_SSL)")
SETTINGS = {
    "silent": True,
    "console": "off",
    "symlink": False,
    "finish_timeout": UPLOAD_SECONDS,
    "finish_timeout_raises": True,
    # Nothing about the machine, the checkout or the command line.
    "disable_git": True,
    "save_code": False,
    "sagemaker_disable": True,
    "x_disable_machine_info": True,
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_save_requirements": False,
}


class Bundle(NamedTuple):
    """Files that become one wandb artifact."""

    type: str
    files: Mapping[str, Path]


@dataclass(frozen=True)
class Run:
    study: str
    stage: str
    model: str | None
    tables: Mapping[str, pd.DataFrame]
    charts: Sequence[Chart] = ()
    figures: Mapping[str, Path] = field(default_factory=dict)
    bundle: Bundle | None = None
    numbers: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] | None = None  # in place of a study's config

    @property
    def id(self) -> str:
        return key_of([self.study, self.model, self.stage])

    @property
    def name(self) -> str:
        return f"{self.model or self.study}/{self.stage}"


def claim_tracking(out: Artifact) -> None:
    """Make the folder ours, even if wandb then fails, or raise an error if others' files are in the way."""
    if not out.manifest().get("kind"):
        if not is_released_tracking(out.folder):
            refuse_to_replace(out.folder / name for name in (*FOLDERS, "runs.json", MANIFEST))
        out.seal(kind="tracking")


def log_runs(runs: Sequence[Run], config: Config, folder: Path, version: str) -> None:
    """`version` names the content, so that an upload that broke off carries on with the runs not yet sent."""
    online, sent = config.tracking.mode == "online", folder / "sent"
    try:
        for earlier in FOLDERS[:-1] if online else FOLDERS:
            shutil.rmtree(folder / earlier, ignore_errors=True)
        with _wandb(config.tracking.mode, folder.absolute()) as wandb:
            for run in runs:
                receipt = sent / run.id
                if receipt.is_file() and receipt.read_text() == version:
                    continue
                _log(wandb, run, config)
                if online:
                    sent.mkdir(exist_ok=True)
                    receipt.write_text(version)
    except Exception as error:
        raise UserError(
            f"wandb failed: {cause_of(error)}. The results are complete. Run the same command again to log them, "
            f"or set tracking={'offline' if online else 'off'}."
        ) from error


@contextmanager
def live_run(run: Run, config: Config, folder: Path) -> Iterator[Callable[[Mapping[str, Any]], None]]:
    """Yield a function that logs one step of numbers and tables. An earlier run of the same name is continued."""
    shutil.rmtree(folder, ignore_errors=True)
    with _wandb("online", folder.absolute()) as wandb:
        logged = _started(wandb, run, config)
        yield lambda step: logged.log(
            {name: _table(wandb, value) if isinstance(value, pd.DataFrame) else value for name, value in step.items()}
        )
        logged.finish()


def cause_of(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


@contextmanager
def _wandb(mode: str, folder: Path) -> Iterator[Any]:
    """Yield the wandb module, set up to write under `folder` alone. Some of that only its variables can set."""
    ours = {
        "WANDB_MODE": mode,
        "WANDB_SILENT": "true",
        "WANDB_ERROR_REPORTING": "false",
        "WANDB_HOST": "evalaware",
        "WANDB_PROGRAM": "evalaware",  # or else the path of the script is sent
        "WANDB_DOCKER": "none",  # or else, in a pod, it asks Kubernetes for the image's name
        "WANDB_DIR": str(folder),
        "WANDB_DATA_DIR": str(folder / "staging"),
        "WANDB_CACHE_DIR": str(folder / "cache"),
    }
    if mode == "offline":  # online needs the user's own, where `wandb login --host` names their server
        ours["WANDB_CONFIG_DIR"] = str(folder / "config")
    theirs = _swap_variables({})
    _swap_variables({name: value for name, value in theirs.items() if CONNECTION.fullmatch(name)} | ours)
    try:
        import wandb

        wandb.teardown()  # a session from earlier in this process would keep its own settings
        try:
            wandb.setup(wandb.Settings(**SETTINGS))
            if mode == "online" and not wandb.login(prompt=False, verify=False):
                raise UserError("no API key was found. `wandb login` or WANDB_API_KEY gives one")
            yield wandb
        finally:
            with suppress(Exception):  # a run that is still open has failed, and the first cause is the one to tell
                wandb.finish(exit_code=1)
            wandb.teardown()
    finally:
        _swap_variables(theirs)


def _swap_variables(new: Mapping[str, str]) -> dict[str, str]:
    old = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("WANDB_")}
    os.environ.update(new)
    return old


def _started(wandb: Any, run: Run, config: Config) -> Any:
    return wandb.init(
        project=config.tracking.project,
        entity=config.tracking.entity,
        id=run.id,
        name=run.name,
        group=run.study,
        job_type=run.stage,
        config=run.settings or config.public() | {"model": run.model, "stage": run.stage},
        resume="allow" if config.tracking.mode == "online" else None,
    )


def _log(wandb: Any, run: Run, config: Config) -> None:
    online, logged = config.tracking.mode == "online", _started(wandb, run, config)
    # One step holds it all. Curves are drawn from tables, so a resumed run replaces them and gains no points.
    logged.log(
        {name: _table(wandb, table) for name, table in run.tables.items() if 0 < len(table) <= MOST_ROWS}
        | {chart.name: _chart(wandb, chart, run.tables[chart.table.name]) for chart in run.charts}
        | {f"figures/{name}": wandb.Image(str(path)) for name, path in run.figures.items()}
        | dict(run.numbers)
    )
    if run.bundle:
        artifact = logged.log_artifact(_artifact(wandb, run, run.bundle))
        if online:
            artifact.wait(UPLOAD_SECONDS)  # `finish` says nothing of an artifact that was refused
    logged.finish()


def _table(wandb: Any, table: pd.DataFrame) -> Any:
    """An undefined value is null, where NaN would make a column of text a column of mixed types."""
    cells = table.astype(object).where(table.notna(), None)
    return wandb.Table(columns=list(table.columns), data=cells.to_numpy().tolist(), allow_mixed_types=True)


def _chart(wandb: Any, chart: Chart, table: pd.DataFrame) -> Any:
    lines = table[list(chart.lines)].astype(str).agg(" ".join, axis=1)
    points = _table(wandb, table[[chart.x, chart.column]].assign(line=lines))
    return wandb.plot.line(points, chart.x, chart.column, stroke="line", title=chart.title)


def _artifact(wandb: Any, run: Run, bundle: Bundle) -> Any:
    # Only ASCII is allowed in the name, and the id keeps names apart that differ in nothing else.
    readable = re.sub(r"[^\w.-]", "_", f"{bundle.type}-{run.model or run.study}", flags=re.ASCII)
    artifact = wandb.Artifact(f"{readable[:100]}-{run.id[:8]}", bundle.type)
    for name, path in bundle.files.items():
        artifact.add_file(str(path), name)
    return artifact
