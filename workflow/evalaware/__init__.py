"""Evaluation awareness, replicated. The names in `__all__` are public, and every module is private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evalaware.api.fitting import fit_direction
    from evalaware.api.generating import generate
    from evalaware.api.judging import judge
    from evalaware.api.model import LanguageModel, load
    from evalaware.api.probing import probe
    from evalaware.api.results import Results, open, run
    from evalaware.api.scanning import scan
    from evalaware.api.scoring import score, score_tokens
    from evalaware.errors import UserError
    from evalaware.store.direction import Direction, SteeringVectors, load_direction

__all__ = [
    "Direction",
    "LanguageModel",
    "Results",
    "SteeringVectors",
    "UserError",
    "fit_direction",
    "generate",
    "judge",
    "load",
    "load_direction",
    "open",
    "probe",
    "run",
    "scan",
    "score",
    "score_tokens",
]
_NAMES_BY_MODULE = {
    "api.fitting": ["fit_direction"],
    "api.generating": ["generate"],
    "api.judging": ["judge"],
    "api.model": ["LanguageModel", "load"],
    "api.probing": ["probe"],
    "api.results": ["Results", "open", "run"],
    "api.scanning": ["scan"],
    "api.scoring": ["score", "score_tokens"],
    "errors": ["UserError"],
    "store.direction": ["Direction", "SteeringVectors", "load_direction"],
}


def __getattr__(name: str) -> Any:
    """Import a name when it is first used, since torch takes seconds."""
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
