"""Several runs of one design as one study: their settings, their provenance and their tables."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from evalaware.errors import UserError
from evalaware.store.tables import LABELS, concat

# Settings that say what a run covers, and not how it measures. Each model carries its own dtype.
COVERAGE = {"name", "targets", "measurements", "models", "lineages", "dtype", "other_judges", "labels"}
PAGE_TEMPLATES = "builtin.report"  # differ from one release to the next, and change no table
Runs = Mapping[Path, dict[str, Any]]


def joined_provenance(origins: Runs) -> dict[str, Any]:
    """Return the provenance of the whole, which has the name of the first run."""
    first, *others = origins.values()
    if not others:
        return first
    if incomplete := [folder for folder, origin in origins.items() if origin["missing"]]:
        raise UserError(f"{incomplete[0]} is incomplete: its report says what is missing.")
    libraries = {name for origin in origins.values() for name in origin.get("cache_versions", {})}
    return first | {
        "config": _joined_config({folder: origin["config"] for folder, origin in origins.items()}),
        "models": {name: model for origin in origins.values() for name, model in origin["models"].items()},
        "cache_versions": {name: _versions_of(name, origins.values()) for name in sorted(libraries)},
        "joined": [run for origin in origins.values() for run in origin.get("joined", [_described(origin)])],
    }


def joined_tables(runs: Mapping[Path, Mapping[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    """Return every run's rows of each table. What several runs measured must be the same, and stands once."""
    names = dict.fromkeys(name for tables in runs.values() for name in tables)
    return {name: _joined_rows(name, {at: own[name] for at, own in runs.items() if name in own}) for name in names}


def flat_settings(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each setting under its dotted key. Models and judges go by name, so that their order does not count."""
    if isinstance(value, list) and value and all(isinstance(item, dict) and "name" in item for item in value):
        value = {item["name"]: item for item in value}
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from flat_settings(inner, f"{key}.{name}".lstrip("."))
    elif value is not None:
        yield key, value


def _joined_config(configs: Runs) -> dict[str, Any]:
    _same({folder: {key: own[key] for key in own if key not in COVERAGE} for folder, own in configs.items()})
    whole = not all(own["targets"] for own in configs.values())
    joined = next(iter(configs.values())) | {
        "targets": [] if whole else list(dict.fromkeys(name for own in configs.values() for name in own["targets"])),
        "measurements": list(dict.fromkeys(name for own in configs.values() for name in own["measurements"])),
        "lineages": _united("lineages", {folder: own["lineages"] for folder, own in configs.items()}),
    }
    for key in ("models", "other_judges"):
        named = {folder: {entry["name"]: entry for entry in own[key]} for folder, own in configs.items()}
        joined[key] = list(_united(key, named).values())
    if labelled := {folder: own["labels"] for folder, own in configs.items() if own.get("labels", {}).get("ids")}:
        _same({folder: {"labels.by": own["by"]} for folder, own in labelled.items()})
        kinds = {at: {id_: kind for kind, ids in own["ids"].items() for id_ in ids} for at, own in labelled.items()}
        given = pd.Series(_united("labels", kinds)).sort_index()
        ids = {kind: list(own.index) for kind, own in given.groupby(given)}
        joined["labels"] = next(iter(labelled.values())) | {"ids": ids}
    return joined


def _united(key: str, entries: Runs) -> dict[str, Any]:
    """Return the entries of all runs, by name. Runs that share a name must mean the same by it."""
    united = {name: entry for own in entries.values() for name, entry in own.items()}
    for name in united:
        _same({folder: {f"{key}.{name}": own[name]} for folder, own in entries.items() if name in own})
    return united


def _same(settings: Runs) -> None:
    (first, expected), *others = ((folder, dict(flat_settings(own))) for folder, own in settings.items())
    for folder, own in others:
        if differing := [key for key in expected | own if key != PAGE_TEMPLATES and expected.get(key) != own.get(key)]:
            key = differing[0]
            raise UserError(
                f"{first} and {folder} are not runs of one design: {key} is {expected.get(key)} in one "
                f"and {own.get(key)} in the other. `evalaware compare` lists every difference."
            )


def _joined_rows(name: str, tables: Mapping[Path, pd.DataFrame]) -> pd.DataFrame:
    every = concat(rows.assign(run=str(folder)) for folder, rows in tables.items())
    if not {"model", "lineage"} & set(every):  # a judge's errors belong to no model
        return every.drop(columns="run").drop_duplicates(ignore_index=True)
    labels, kept = [column for column in LABELS if column in every], []
    for whose, rows in every.groupby(labels, sort=False, dropna=False):
        (first, expected), *others = rows.groupby("run", sort=False)
        for run, own in others:
            if not _values(own).equals(_values(expected)):
                raise UserError(
                    f"{first} and {run} both measured {', '.join(filter(pd.notna, whose))}, and their rows of "
                    f"tables/{name}.csv differ. Leave that model out of one of them."
                )
        kept.append(expected)
    return pd.concat(kept).sort_index().drop(columns="run").reset_index(drop=True)


def _values(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.drop(columns="run").reset_index(drop=True)


def _versions_of(library: str, origins: Iterable[dict[str, Any]]) -> list[str | None]:
    return sorted({used for origin in origins for used in origin.get("cache_versions", {}).get(library, [])}, key=str)


def _described(origin: dict[str, Any]) -> dict[str, Any]:
    config = origin["config"]
    return {
        "study": origin["study"],
        "models": list(origin["models"]),
        "other_judges": [judge["name"] for judge in config["other_judges"]],
        "targets": config["targets"],
        "versions": origin["versions"],
    }
