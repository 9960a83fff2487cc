"""The studies that the wildcard `{study}` stands for, as the rules see them."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from evalaware.dag import directives
from evalaware.dag.contents import Contents, contents_of
from evalaware.dag.forecast import Forecast, PlannedJob
from evalaware.dag.handover import HANDED_IN_THIS_PROCESS, REFUSAL, Handover, folder_for_snakemake, handed_over
from evalaware.dag.receipts import remove_damaged_receipts
from evalaware.dag.stamp import renew_stamp, stamp_of
from evalaware.errors import UserError, cause_of
from evalaware.measurements import measurement
from evalaware.paths import ROOT
from evalaware.store.lock import is_held
from evalaware.study.config import StudyConfig, compose, resolve

Names = Callable[[Contents, dict[str, str]], Iterable[str]]


class Studies:
    """The config holds overrides for the configured study. Any other is named by the folder of a target."""

    def __init__(self, config: dict[str, Any], rules: Any) -> None:
        self.rules, self.forecasts, self._is_parsed = rules, dict[str, Forecast](), False
        self._overrides = {key: _typed(value) for key, value in config.items() if key != "pathvars"}
        self._handed = handed = handed_over(self._overrides)
        with without_traceback():
            if handed:
                self.config, folder = handed.configs[0], Path(handed.folders[0])
            else:
                given = _compose(self._overrides)
                self.config, folder = resolve(given, online=False), folder_for_snakemake(given)
        self._parent, self.configured = folder.parent, folder.name
        self._unchecked = Forecast(self.config, rules, folder)
        self.offline, self.has_main_environment = self.config.cluster.offline, not handed or handed.main_environment
        self.settings, self.step = directives.StudySettings(self), partial(directives.StepParam, self)
        self.outputs_of, self.pools_of = partial(directives.outputs_of, self), partial(directives.pools_of, self)
        # Jobs run the `python3` on PATH: Snakemake's own, unless it activates an environment in front of that.
        if not os.environ.get("PATH", "").startswith(own := f"{Path(sys.executable).parent}{os.pathsep}"):
            os.environ["PATH"] = own + os.environ.get("PATH", "")
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # threads that spin crawl beside any other busy process

    def folder(self, *, when: bool = True, configured: bool | None = None) -> str:
        """Return the pattern of a study's folder: any, none, the configured one's, or any other's.

        The constraint stands in the pattern, because `wildcard_constraints` does not reach into `pathvars`.
        """
        own = re.escape(self.configured)
        constraint = {None: "[^/]+", True: own, False: f"(?!{own}/)[^/]+"}[configured] if when else "(?!)"
        return str(self._parent / f"{{study,{constraint}}}")

    def rule_files(self, *ours: str) -> list[str]:
        """Return these measurements' rules, and those of any other that the study lists: here, or in its package."""
        paths = {name: ROOT / "workflow" / "rules" / f"{name}.smk" for name in [*ours, *self.config.measurements]}
        return [
            str(path if path.is_file() else measurement(name).directory / "rules.smk") for name, path in paths.items()
        ]

    def files_by_measurement(self) -> dict[str, tuple[list[str], list[str]]]:
        with without_traceback():
            return contents_of(self._unchecked).files_by_measurement()

    def end_of_rules(self) -> None:
        self._is_parsed = True
        if self._handed and self._handed.receive:
            self._handed.receive(self._unchecked)

    def gathering(self, jobs: Callable[[Contents, dict[str, str]], Iterable[PlannedJob]]) -> directives.Input:
        """Return an input that depends on what the study measures. `jobs` is given its `Contents` and the wildcards."""
        return directives.Input(self, lambda forecast, wildcards: jobs(contents_of(forecast), wildcards))

    def results(self, tables: Names, figures: Names = lambda *_: []) -> directives.Input:
        """Return the jobs that write some tables and figures: their measurement's, or in another study their own."""

        def jobs(contents: Contents, wildcards: dict[str, str]) -> Iterator[PlannedJob]:
            forecast, wanted = contents.forecast, [list(own(contents, wildcards)) for own in (tables, figures)]
            if forecast.shown_folder.name != self.configured:
                yield from (forecast.named("join_table", {"table": name}) for name in wanted[0])
                yield from (forecast.named("draw_figure", {"figure": name}) for name in wanted[1])
                return
            for name, own in contents.files_by_measurement().items():
                if any(set(ours) & set(theirs) for ours, theirs in zip(own, wanted, strict=True)):
                    yield forecast.job(f"report_{name}")

        return self.gathering(jobs)

    def stamp(self, wildcards: Any) -> list[str]:
        path = stamp_of(self.open(wildcards.study))
        return [str(path)] if path.is_file() else []

    def with_stamp(self, files: directives.Input) -> directives.Input:
        return directives.Input(self, files.jobs, is_stamped=True)

    def open(self, study: str) -> Forecast:
        """Resolve a study when a rule first asks for it, and make the one check that precedes a run."""
        if not self._is_parsed:
            return self._unchecked
        if study not in self.forecasts:
            with without_traceback():
                self.forecasts[study] = forecast = self._resolved(study)
                # The launcher holds the cache itself. If another run does, the receipts are that run's.
                if not (self._handed.is_checked if self._handed else is_held(forecast.config.cache)):
                    remove_damaged_receipts(forecast.site)
                    renew_stamp(forecast)
        return self.forecasts[study]

    def handed_to_jobs(self, path: Path) -> dict[str, str]:
        """Return the variable by which cluster jobs, which read the Snakefile again, find the same studies."""
        every = ({self.configured: self._unchecked} | self.forecasts).values()
        configs, folders = [own.config for own in every], [str(own.shown_folder) for own in every]
        return Handover(configs, folders, self.has_main_environment, is_checked=True).saved(path, self._overrides)

    def _resolved(self, study: str) -> Forecast:
        folder, handed, overrides = self._parent / study, self._handed, self._overrides
        if handed and study == self.configured:
            return self._unchecked
        if handed and str(folder) in handed.folders:
            return Forecast(handed.configs[handed.folders.index(str(folder))], self.rules, folder)
        if study != self.configured:
            overrides = {key: own for key, own in overrides.items() if key not in ("name", "targets")} | {
                "study": study
            }
        return Forecast(resolve(_compose(overrides), online=True), self.rules, folder)


def _compose(overrides: dict[str, str]) -> StudyConfig:
    return compose([f"{key}={value}" for key, value in overrides.items()])


@contextmanager
def without_traceback() -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        if (handed := HANDED_IN_THIS_PROCESS.get()) and handed.receive:
            raise
        sys.exit(f"{REFUSAL}{cause_of(error)}")


def _typed(value: Any) -> str:
    """Return a value that Snakemake has parsed, as it would be typed for Hydra."""
    if isinstance(value, list):
        return f"[{','.join(map(_typed, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_typed(item)}" for key, item in value.items()) + "}"
    return value if isinstance(value, str) else json.dumps(value)
