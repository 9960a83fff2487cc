"""A study's config: the common settings, and those of the measurements that it lists."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, TypeAdapter, ValidationInfo, model_validator

from evalaware.config.base import Settings
from evalaware.config.library import Library
from evalaware.config.schema import Config
from evalaware.data.reader.labels import ids_by_kind, ids_by_paper_level
from evalaware.errors import UserError
from evalaware.judges.score import KINDS
from evalaware.measurements import BUILT_IN, claim_rules, hooks, measurement
from evalaware.paths import user_path
from evalaware.steps.checks import check_name, check_settings, check_sizes
from evalaware.steps.resolve import Resolver, builtin_hashes


class StudyConfig(Config):
    """A measurement's settings stand under its name, and have the type `SETTINGS` of its module `settings`."""

    model_config = ConfigDict(extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _with_typed_sections(cls, values: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        types, typed = _settings_types(values), dict[str, Any]()
        Settings.model_validate({key: values[key] for key in values.keys() - cls.model_fields.keys() - types.keys()})
        for key, own in types.items():
            if values.get(key):  # under its key, so that an error names the whole path
                adapter = TypeAdapter(dict[str, own])  # type: ignore[valid-type]
                typed |= adapter.validate_python({key: values[key]}, context=info.context)
        return values | dict.fromkeys(types) | typed

    @property
    def is_audit(self) -> bool:
        return "audit" in self.measurements

    @property
    def folder(self) -> Path:
        """A run with targets has a folder of its own, so that it cannot replace a whole report."""
        if self.is_audit:
            return Path(self.get("audit.out"))
        return Path(self.output) / ".".join([self.name, *self.targets])

    @property
    def folder_kind(self) -> str:
        """Return what the folder's manifest says that it holds."""
        return "audit_report" if self.is_audit else "report"

    @property
    def model_names(self) -> list[str]:
        """Return the local models' names, and then the served ones'."""
        return [*(model.name for model in self.models), *chain(*(own(self) for own in hooks(self, "served_models")))]

    def with_measurements_switched(self) -> Self:
        """Return the config in which a measurement with settings of its own is listed if they are given, else not.

        A group that a listed measurement needs does not by itself switch on another.
        """
        keys = {name: measurement(name).settings for name in [*self.measurements, *BUILT_IN]}
        needed = {"", *(measurement(name).group for name in self.measurements)}
        listed = {name: key for name, key in keys.items() if name in self.measurements or key not in needed}
        on = [name for name, key in listed.items() if not key or self.get(key)]
        alone = [name for name in on if measurement(name).stands_alone]
        return self.changed({"measurements": alone or on})


def compose(overrides: Sequence[str] = (), config_dir: Path | None = None) -> StudyConfig:
    """`config_dir` is a folder laid out like `conf/`, which adds models, studies and other group files."""
    from evalaware.config.compose import composed

    def expand(values: dict[str, Any], library: Library) -> None:
        for name in filter(values.get, _settings_types(values)):
            if own := getattr(measurement(name).module("design"), "expand", None):
                own(values, library)

    config = composed(StudyConfig, expand, overrides, config_dir)
    if any(override.lstrip("+").startswith("measurements=") for override in overrides):
        config = _only_as_listed(config)
    else:
        config = config.with_measurements_switched()
    for name in config.measurements:
        if not getattr(measurement(name).module("design"), "applies", lambda _: True)(config):
            config = config.changed({name: None}).with_measurements_switched()
    return config


def resolve(config: StudyConfig, *, online: bool, notes: list[str] | None = None, pricing: bool = False) -> StudyConfig:
    """Look up all that the config points to. Unless `online`, `notes` gets a sentence for what is left open.

    Only for `pricing` may this machine be given GPUs that it lacks.
    """
    output, listed = user_path(config.output).resolve(), list(map(measurement, config.measurements))
    if not (pricing or config.cluster.is_slurm):
        config = config.changed({"cluster.gpus_per_node": 0})
    has_bfloat16 = config.cluster.has_native_bfloat16(config.runtime.device)
    resolver = Resolver(output / "cache", online, [] if notes is None else notes, has_bfloat16)
    config = config.changed(
        {"output": str(output), "cluster": resolver.cluster(config.cluster), "builtin": builtin_hashes()}
    )
    runs_models, probes = all(own.runs_models for own in listed), not any(own.stands_alone for own in listed)
    check_name(config)
    claim_rules(config)  # which refuses an unknown claim
    if runs_models:
        config = config.changed(_looked_up(config, resolver, probes=probes))
    for resolved in hooks(config, "resolved"):
        config = config.changed(resolved(config, resolver))
    if runs_models:
        check_settings(config, config.model_names)
    if probes:
        check_sizes(config, [config.probe.source])
    for check in hooks(config, "check"):
        check(config)
    return config


def _looked_up(config: Config, resolver: Resolver, *, probes: bool) -> dict[str, Any]:
    """Return the common settings that look-ups fill in, by dotted key."""
    sources = ["chat", "math", "trivia", config.probe.source, config.sampling.generation.source] if probes else []
    needed = [(name, config.language.code) for name in sources]
    needed += chain(*(own(config) for own in hooks(config, "pools")))
    pools = {f"{name}/{code}": (name, code) for name, code in needed}
    languages, pairs = list(map(resolver.language, config.languages)), config.pairs
    if pairs.name == "starter" and pairs.path is None:
        pairs = pairs.model_copy(update=languages[0].pairs.model_dump(include={"path", "model_written"}))
    labels = config.labels.path and user_path(config.labels.path)
    return {
        "languages": languages,
        "pairs": resolver.pairs(pairs),
        "data.pools": {key: resolver.pool(config.data, *pool, pools) for key, pool in pools.items()},
        "judge": resolver.judge(config.judge),
        "other_judges": list(map(resolver.judge, config.other_judges)),
        "models": [resolver.model(model, config.dtype) for model in config.models],
        "labels.ids": ids_by_kind(labels, KINDS) if labels else {},
        "labels.paper_levels": ids_by_paper_level(labels, KINDS) if labels else {},
    }


def _only_as_listed(config: StudyConfig) -> StudyConfig:
    """A list on the command line is the whole list, so the settings of other measurements are dropped."""
    for name in config.measurements:
        if (key := measurement(name).settings) and not config.get(key):
            raise UserError(
                f"measurements lists {name}, which needs the settings {key}. Start from a study that has them."
            )
    needed = {key for own in map(measurement, config.measurements) for key in (own.settings, own.group)}
    keys = (measurement(name).settings for name in BUILT_IN)
    unlisted = sorted({key for key in keys if key and key not in needed and config.get(key)}, reverse=True)
    return config.changed(dict.fromkeys(unlisted))


def _settings_types(values: dict[str, Any]) -> dict[str, Any]:
    names = [*BUILT_IN, *(map(str, listed) if isinstance(listed := values.get("measurements"), list) else [])]
    return {name: measurement(name).module("settings").SETTINGS for name in names if measurement(name).settings == name}
