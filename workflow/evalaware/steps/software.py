"""What a job needs before it can load a model: the model's own packages, and its weights."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, TypedDict

import yaml

from evalaware.config.judge import Judge
from evalaware.config.pins import ADAPTER_FILES
from evalaware.errors import UserError
from evalaware.paths import MAIN_ENVIRONMENT
from evalaware.steps.builder import cached, computed
from evalaware.steps.checkpoint import BESIDE_WEIGHTS, downloaded
from evalaware.steps.computation import Computation, NoSettings
from evalaware.steps.subject import Subject
from evalaware.store.keys import key_of

PACKAGES_VARIABLE = "EVALAWARE_PACKAGES"
NOT_FOR_MODELS = ("datasets", "peft", "trl", "wandb")  # a model's jobs need none, and they may clash with its packages


class PackagesSpec(TypedDict):
    packages: str


@cached("environment", split=lambda whole, packages: [whole.part(whole.spec, name="environment")])
def install_packages(work: Computation[PackagesSpec]) -> None:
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


def import_own_packages(work: Computation[Any]) -> None:
    """Put a model's own packages first on the import path, before its step imports transformers."""
    if work.has("environment") and not are_installed(str(work.model.packages)):
        sys.path.insert(0, str(work.input("environment").folder / "packages"))


@computed()
def download_weights(work: Computation[NoSettings]) -> None:
    """A repository may hold the same weights in several formats. Take the one that transformers would load."""
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    source, _, revision = work.labels["weights"].replace("--", "/").rpartition("@")
    folder = downloaded(source, revision, "model*.safetensors", *ADAPTER_FILES, *BESIDE_WEIGHTS)
    if not any(folder.glob("model*.safetensors")):
        downloaded(source, revision, "pytorch_model*.bin")
    config = folder / ("config.json" if (folder / "config.json").exists() else ADAPTER_FILES[0])
    work.out.new_file("config.json").symlink_to(config)  # which breaks if the download is deleted


def weights_of_model(subject: Subject) -> list[str]:
    parts = [subject.local, subject.local.base] if subject.local else []
    return [name for own in parts if own for name in _to_download(subject, own.id, own.weights)]


def weights_of_judge(subject: Subject, judge: Judge | None = None) -> list[str]:
    judge = judge or subject.judge
    return _to_download(subject, str(judge.model), judge.revision) if judge.runs_here else []


def _to_download(subject: Subject, source: str, revision: str | None) -> list[str]:
    """Only a cluster's jobs need their weights fetched for them. No name on the hub holds two dashes in a row."""
    is_needed = subject.config.cluster.is_slurm and not Path(source).is_dir()
    return [f"{source}@{revision or 'main'}".replace("/", "--")] if is_needed else []


def model_packages(subject: Subject) -> str | None:
    return subject.local.packages if subject.local else None


def tuning_runs(subject: Subject) -> list[str]:
    """Return the runs of fine-tuning whose adapters make the model."""
    return [run.name for run in subject.local.tunings] if subject.local else []
