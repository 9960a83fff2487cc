"""A hash of the code that a function can reach, so that a change to that code rebuilds its results."""

import re
from functools import cache
from importlib import import_module
from pathlib import Path

from evalaware.paths import PACKAGE
from evalaware.store.keys import key_of

_IMPORT = re.compile(r"^ *from (evalaware[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def code_hash(module: str) -> str:
    """Return a hash of a module's source, and of every module of ours that it imports, directly or not."""
    modules = [module]
    for name in modules:
        modules += [imported for imported in _imports(name) if imported not in modules]
    return key_of({name: _source(name) for name in modules})


@cache
def _imports(module: str) -> list[str]:
    """In `from a import b`, both `a` and `a.b` may be modules."""
    found = _IMPORT.findall(_source(module))
    names = [
        name for origin, listed in found for name in [origin, *(f"{origin}.{w}" for w in re.findall(r"\w+", listed))]
    ]
    return [name for name in dict.fromkeys(names) if "." in name and _source(name)]


@cache
def _source(module: str) -> str:
    """A measurement from outside lies wherever its package does."""
    package, *inner = module.split(".")
    root = PACKAGE if package == "evalaware" else Path(*import_module(package).__path__)
    stem = root.joinpath(*inner)
    files = [path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()]
    return files[0].read_text(encoding="utf-8") if files else ""
