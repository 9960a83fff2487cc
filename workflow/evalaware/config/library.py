"""Group files that a config lists by name, as in `models=[gpt2,pythia-410m]`."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalaware.config.judge import judge_class
from evalaware.errors import UserError
from evalaware.paths import user_path

PINS = {"revision", "checked", "depth", "width", "parameters"}


@dataclass
class Library:
    folders: list[Path]

    def names(self, group: str) -> list[str]:
        return sorted({path.stem for folder in self.folders for path in (folder / group).glob("*.yaml")})

    def unknown(self, group: str, name: str) -> str:
        return f"There is no {group} named {name}. Choose from: {', '.join(self.names(group))}."

    def load(self, group: str, name: str) -> dict[str, Any]:
        from omegaconf import OmegaConf  # every job imports this module, and none reads a config file

        values: Any = OmegaConf.to_container(OmegaConf.load(self.path(group, name)), resolve=True)
        return values

    def path(self, group: str, name: str) -> Path:
        for folder in reversed(self.folders):
            if (path := folder / group / f"{name}.yaml").is_file():
                return path
        raise UserError(self.unknown(group, name))

    def expand(self, values: dict[str, Any]) -> None:
        """Replace each name by its file's settings."""
        own, by_model = values.pop("model", {}), values.pop("by_model")
        models = [self.model(entry) for entry in listed(values, "models")]
        if not isinstance(by_model, dict) or not all(isinstance(one, dict) for one in by_model.values()):
            raise UserError("by_model must hold settings under a model's name: +by_model.gpt2.dtype=bfloat16.")
        if absent := by_model.keys() - {*self.names("model"), *(model["name"] for model in models)}:
            raise UserError(f"by_model names {absent.pop()}, which is not in models.")
        values["models"] = [with_settings(model, by_model.get(model["name"], {}) | own) for model in models]
        values["languages"] = [self.load("language", code) for code in listed(values, "languages")]
        values["other_judges"] = [self.judge(entry, values["judge"]) for entry in listed(values, "other_judges")]
        self._keep_present_stages(values)

    def like(self, group: str, entry: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return a file's settings and the entry's own, for a file's name or a mapping whose `like` names one."""
        own = dict(entry) if isinstance(entry, dict) else {"like": entry}
        return self.load(group, own.pop("like")) if "like" in own else {}, own

    def model(self, entry: Any) -> dict[str, Any]:
        """A known name, a hub id with an optional @revision, a folder, or a mapping of settings."""
        if not isinstance(entry, dict):
            text = str(entry)
            source, _, revision = (text, "", "") if Path(text).is_dir() else text.partition("@")
            entry = {"name": source} if source in self.names("model") else {"id": source}
            if "/" not in source and "id" in entry and not user_path(source).is_dir():
                raise UserError(f"{self.unknown('model', source)} A hub id (owner/name) or a folder works too.")
            if revision:
                base = self.model(entry)
                entry = {key: value for key, value in base.items() if key not in PINS}
                return entry | {"name": f"{base['name']}@{_slug(revision)}", "revision": revision}
        known = self._known_model(entry)
        if any(key in entry and entry[key] != known.get(key) for key in ("id", "revision")):
            known = {key: value for key, value in known.items() if key not in PINS}
        return {"name": _slug(Path(str(entry.get("id"))).resolve().name)} | known | entry

    def _known_model(self, entry: dict[str, Any]) -> dict[str, Any]:
        if entry.get("name") in self.names("model"):
            return {"name": entry["name"]} | self.load("model", entry["name"])
        known = ({"name": name} | self.load("model", name) for name in self.names("model"))
        return next((model for model in known if model.get("id") == entry.get("id")), {})

    def judge(self, entry: Any, main: dict[str, Any]) -> dict[str, Any]:
        """Return a further judge's settings. A served one shares the main judge's endpoint."""
        judge, own = self.like("judge", entry)
        if "kind" in judge and judge["kind"] == main.get("kind"):
            judge |= {key: main[key] for key in judge_class(str(main["kind"])).inherited if key in main}
        return judge | own

    def _keep_present_stages(self, values: dict[str, Any]) -> None:
        """`models=[...]` may narrow a study, so a lineage keeps those of its stages that are left."""
        present = {model["name"] for model in values["models"]}
        lineages = {}
        for lineage in values["lineages"] if isinstance(values["lineages"], dict) else []:
            entries = listed(values["lineages"], lineage)
            stages = [entry if str(entry) in present else self.model(entry)["name"] for entry in entries]
            if absent := [name for name in stages if name not in present and name not in self.names("model")]:
                raise UserError(f"lineages.{lineage} lists {absent[0]}, which is not in models.")
            if len(kept := [name for name in stages if name in present]) > 1:
                lineages[lineage] = kept
        values["lineages"] = lineages


def with_settings(model: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Apply `model.key=value` overrides. Other weights have other pins."""
    stale = PINS if own.keys() & {"id", "revision"} else set()
    return {key: value for key, value in model.items() if key not in stale} | own


def listed(values: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(values.get(key), list):
        raise UserError(f"{key} must be a list, such as {key}=[{values.get(key)}].")
    return values[key]


def _slug(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "-", text).strip("-.").lower()
