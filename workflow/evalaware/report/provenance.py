"""What a result was made from."""

import platform
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from evalaware.config.schema import Config

FORMAT_VERSION = 1
PACKAGES = [
    "evalaware",
    "torch",
    "transformers",
    "tokenizers",
    "numpy",
    "scipy",
    "scikit-learn",
    "pandas",
    "snakemake",
    "hydra-core",
]


def provenance(config: Config, missing: dict[str, str]) -> dict[str, Any]:
    settings = config.public()
    return {
        "format_version": FORMAT_VERSION,
        "study": config.name,
        "missing": missing,
        "models": {
            model["name"]: {key: model[key] for key in ("id", "weights", "dtype")} for model in settings["models"]
        },
        "data": {name: pool.content for name, pool in config.data.pools.items()},
        "pairs": config.pairs.digest,
        "versions": {"python": platform.python_version()} | {name: _version(name) for name in PACKAGES},
        "config": settings,
    }


def _version(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None
