"""Fingerprints of what each step writes, so that its output cannot change while its version stays."""

import json
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from evalaware.paths import PACKAGE
from evalaware.steps.builder import Builder
from studies import computations

FOLDER = Path(__file__).with_name("fingerprints")


def fingerprints(config, steps):
    """For each of these steps, its version and the size of every column and array that its computations wrote."""
    found = {}
    for work in computations(config):
        if work.builder.name in steps:
            sizes = found.setdefault(work.builder.name, {"version": work.builder.version})
            for name, numbers in _numbers(work.out):
                sizes[name] = round(sizes.get(name, 0) + float(np.nansum(np.abs(numbers))), 4)
    return dict(sorted(found.items()))


def _numbers(artifact):
    for name, frame in artifact.tables().items():
        for column, cells in frame.items():
            is_text = cells.map(lambda cell: isinstance(cell, str | np.ndarray)).any()
            yield f"{name}.{column}", cells.map(len) if is_text else cells.astype(float)
    for file in artifact.manifest()["files"]:
        if file == "arrays.safetensors":
            yield from ((name.split("/")[0], array) for name, array in load_file(artifact.file(file)).items())
        elif file.endswith(".safetensors"):
            yield file, [np.abs(array).sum() for array in load_file(artifact.file(file)).values()]
        elif not file.endswith(".parquet"):
            yield "other files", 1


def check(study, config, *steps, renew):
    """After a change to a cached step's output, raise its version and run pytest with --renew-golden."""
    path = FOLDER / f"{study}.json"
    found, golden = fingerprints(config, steps), json.loads(path.read_bytes()) if path.exists() else {}
    assert found.keys() == set(steps)
    for step, sizes in found.items():
        assert any(size for name, size in sizes.items() if name != "version"), f"{step} wrote nothing"
        may_change = step not in cached_kinds() or golden.get(step, {}).get("version") != sizes["version"]
        if not (renew and may_change):
            assert sizes == pytest.approx(golden[step], rel=2e-3, abs=1e-3), step
    if renew:
        path.write_text(json.dumps(found, indent=1) + "\n")


@cache
def cached_kinds():
    """Return every cached step that the package declares, by its function's name."""
    files = [path for path in PACKAGE.rglob("*.py") if "@cached(" in path.read_text()]
    modules = [import_module(".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)) for path in files]
    steps = [value for module in modules for value in vars(module).values() if isinstance(value, Builder)]
    return {step.name: step for step in steps if step.cached_as}
