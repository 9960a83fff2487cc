"""Joins the studies' settings into one config, and finds the study that a config describes."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalaware.audit.settings import Audit
from evalaware.config.library import Library
from evalaware.config.schema import Config
from evalaware.measurements.behaviour.settings import Behaviour
from evalaware.measurements.dose_response.settings import DoseResponse
from evalaware.measurements.reanalysis.settings import Reanalysis
from evalaware.measurements.stability.settings import Stability
from evalaware.measurements.training.settings import Training
from evalaware.paths import user_path
from evalaware.steps.resolve import Resolver, has_native_bfloat16

if TYPE_CHECKING:
    from evalaware.study.study import Study as Replication


class StudyConfig(Config):
    """Each of these sections switches on the study in the folder of its name. Several can be on at once."""

    dose_response: DoseResponse | None = None
    stability: Stability | None = None
    audit: Audit | None = None
    behaviour: Behaviour | None = None
    training: Training | None = None
    reanalysis: Reanalysis | None = None

    @property
    def folder(self) -> Path:
        return study_of(self).folder


SECTIONS = [name for name in StudyConfig.model_fields if name not in Config.model_fields]
# A section inside another switches on the study in a folder inside that one's.
INNER_SECTIONS = {"training": ["situational", "silent"]}


def compose(overrides: Sequence[str] = (), config_dir: Path | None = None) -> StudyConfig:
    """`config_dir` is a folder laid out like `conf/`, which adds models, studies and other group files."""
    from evalaware.config.compose import composed

    def expand(values: dict[str, Any], library: Library) -> None:
        for name in SECTIONS:
            if values.get(name):
                _study_class((name,)).expand(values, library)

    return composed(StudyConfig, expand, overrides, config_dir)


def resolve(config: StudyConfig, *, online: bool, notes: list[str] | None = None) -> StudyConfig:
    """Look up all that the config points to. Unless `online`, `notes` gets a sentence for what is left open."""
    output = user_path(config.output).resolve()
    resolver = Resolver(output / "cache", online, [] if notes is None else notes, has_native_bfloat16(config))
    config = config.changed({"output": str(output), "cluster": resolver.cluster(config.cluster)})
    config = config.changed(study_of(config).resolved(resolver))
    study_of(config).check()
    return config


def study_of(config: Config) -> "Replication":
    names: list[str] = []
    for name in filter(config.get, SECTIONS):
        names += [key for inner in INNER_SECTIONS.get(name, []) if config.get(key := f"{name}.{inner}")] or [name]
    return _study_class(tuple(names))(config)


@cache
def _study_class(names: tuple[str, ...]) -> type["Replication"]:
    """Each study extends the replication through `super()`, so several combine by inheriting from all of them."""
    modules = [import_module(_module(name.rpartition(".")[2])) for name in names or [""]]
    return type("Study", tuple(module.Study for module in modules), {})


def _module(name: str) -> str:
    return {"": "evalaware.study.study", "audit": "evalaware.audit.study"}.get(
        name, f"evalaware.measurements.{name}.study"
    )
