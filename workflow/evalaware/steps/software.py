"""What a job needs before it can load a model: the model's own packages, and its weights."""

import os
import re
import shutil
import subprocess
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any, TypedDict

import yaml

from evalaware.config.judge import Judge
from evalaware.config.model import Model
from evalaware.config.pins import ask_hub
from evalaware.errors import UserError
from evalaware.paths import MAIN_ENVIRONMENT
from evalaware.steps.subject import Inputs
from evalaware.steps.task import Task, cached, computed
from evalaware.steps.work import Work
from evalaware.store.keys import key_of

BESIDE_WEIGHTS = ["*.json", "*.txt", "*.model", "*.tiktoken", "*.jinja", "*.py"]
PACKAGES_VARIABLE = "EVALAWARE_PACKAGES"
NOT_FOR_MODELS = ("datasets", "peft", "trl", "wandb")  # a model's jobs need none, and they may clash with its packages


class PackagesSpec(TypedDict):
    packages: str


class WeightsSpec(TypedDict):
    id: str
    revision: str | None


@cached("environment")
def install_packages(work: Work[PackagesSpec]) -> None:
    """Install a model's own packages with pip, for a run in which Snakemake deploys no environments."""
    requirements, packages = work.out.new_file("requirements.txt"), work.out.folder / "packages"
    requirements.write_text(work.spec["packages"])
    shutil.rmtree(packages, ignore_errors=True)
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", str(packages)]
    result = subprocess.run([*install, "-r", str(requirements)], capture_output=True, text=True, check=False)
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2]
        raise UserError(f"Cannot install the environment of {work.model.name}: {cause}")
    # Listed, so that an environment which has lost a file is installed again and not passed over for the main one.
    for path in sorted(packages.rglob("*")):
        if path.is_file():
            work.out.new_file(path.relative_to(work.out.folder).as_posix())


def own_packages(model: Model) -> Inputs:
    if not model.packages:
        return {}
    return {"environment": Task(install_packages, {"packages": model.packages}, {}, {"model": model.name}, model)}


def are_installed(packages: str) -> bool:
    """Return whether this is the conda environment that Snakemake made for a model's own packages."""
    return os.environ.get(PACKAGES_VARIABLE) == key_of(packages)


def conda_environment(packages: str) -> str:
    """Return the workflow's environment file, with a model's own packages in place of those of the same names."""

    def name(line: str) -> str:
        return re.split(r"[^\w.-]", line)[0].lower().replace("_", "-")

    environment, own = yaml.safe_load(MAIN_ENVIRONMENT.read_bytes()), packages.splitlines()
    replaced, pip = {*map(name, own), *NOT_FOR_MODELS}, environment["dependencies"][-1]
    pip["pip"] = [line for line in pip["pip"] if name(line) not in replaced] + own
    return yaml.safe_dump(environment | {"variables": {PACKAGES_VARIABLE: key_of(packages)}})


def import_own_packages(work: Work[Any]) -> None:
    """Put a model's own packages first on the import path, before its step imports transformers."""
    if work.has("environment") and not are_installed(str(work.model.packages)):
        sys.path.insert(0, str(work.input("environment").folder / "packages"))


@computed()
def download_weights(work: Work[WeightsSpec]) -> None:
    """A repository may hold the same weights in several formats. Take the one that transformers would load."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    def fetch(*patterns: str) -> Path:
        source, revision = work.spec["id"], work.spec["revision"]
        get = partial(snapshot_download, source, revision=revision, allow_patterns=[*patterns], ignore_patterns="*/*")
        return Path(ask_hub(f"Model {source}", get))

    disable_progress_bars()
    if not any(fetch("model*.safetensors", *BESIDE_WEIGHTS).glob("*.safetensors")):
        fetch("pytorch_model*.bin")


def local_judge(task: Task[Any]) -> Judge | None:
    """Return the task's judge, if that is a model which runs in the job."""
    return task.judge if task.judge and task.judge.runs_here else None


def runs_a_model(task: Task[Any]) -> bool:
    return bool((task.model and task.kind.loads_model) or local_judge(task))


def downloads(task: Task[Any]) -> list[Task[WeightsSpec]]:
    """Return the tasks that fetch the hub's weights which this task loads."""
    weights: list[tuple[str, str | None]] = (
        [(task.model.id, task.model.weights)] if task.model and task.kind.loads_model else []
    )
    weights += [(str(judge.model), judge.revision)] if (judge := local_judge(task)) else []
    return [download for entry in weights if (download := _download(*entry))]


@cache
def _download(source: str, revision: str | None) -> Task[WeightsSpec] | None:
    spec: WeightsSpec = {"id": source, "revision": revision}
    return None if Path(source).is_dir() else Task(download_weights, spec, {}, {"weights": source})
