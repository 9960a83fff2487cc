"""What a job is given before it loads a model: weights, and the model's own packages."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from cluster.runs import ONE_CORE
from evalaware.errors import UserError
from evalaware.paths import MAIN_ENVIRONMENT, ROOT
from evalaware.steps.software import conda_environment
from studies import build, configure, evalaware, pending, pending_rules, table

REMOTE_CODE = """
import sys

import only_here
from transformers import LlamaForCausalLM

print("Loaded by", sys.executable, "with", only_here.__file__)


class Needy(LlamaForCausalLM):
    pass
"""


def needy_study(tiny, folder, requirement):
    """A model whose own code imports a package that the main environment lacks."""
    model = shutil.copytree(tiny, folder / "needy")
    (model / "needy.py").write_text(REMOTE_CODE)
    settings = json.loads((model / "config.json").read_bytes()) | {"auto_map": {"AutoModelForCausalLM": "needy.Needy"}}
    (model / "config.json").write_text(json.dumps(settings))
    (folder / "needs.txt").write_text(f"# a comment\n{requirement}\n")
    entry = f"{{id:{model},trust_remote_code:true,environment:{folder / 'needs.txt'}}}"
    return ["study=smoke", f"models=[{entry}]", "targets=[classification]"]


def small_wheel(folder):
    path = folder / "only_here-1-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr("only_here.py", "")
        wheel.writestr("only_here-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: only_here\nVersion: 1\n")
        wheel.writestr("only_here-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("only_here-1.dist-info/RECORD", "")
    return path


@pytest.mark.slow
def test_without_conda_a_models_own_packages_come_from_pip(tiny, tmp_path, check_golden):
    words = needy_study(tiny, tmp_path, small_wheel(tmp_path))
    path = [folder for folder in os.environ["PATH"].split(os.pathsep) if not Path(folder, "conda").exists()]
    environment = os.environ | {"HF_MODULES_CACHE": str(tmp_path / "modules"), "PATH": os.pathsep.join(path)}
    run = evalaware("run", *words, f"output={tmp_path}", *ONE_CORE, env=environment)
    assert run.returncode == 0, run.stderr
    assert len(table(tmp_path / "smoke.classification", "classification"))
    check_golden("packages", configure(*words, output=tmp_path), "install_packages")

    (installed,) = tmp_path.glob("cache/environment/*/packages/only_here.py")
    installed.unlink()
    assert "install_packages" in pending_rules(configure(*words, "probe.view=conversation", output=tmp_path))


@pytest.mark.slow
def test_with_conda_a_model_runs_in_an_environment_that_snakemake_makes(tiny, tmp_path):
    if not shutil.which("conda"):
        (pytest.fail if os.environ.get("EVALAWARE_REQUIRE_CONDA") == "1" else pytest.skip)("conda is not on PATH")
    words = needy_study(tiny, tmp_path, small_wheel(tmp_path))
    environment = os.environ | {"HF_MODULES_CACHE": str(tmp_path / "modules")}
    run = evalaware("run", *words, *ONE_CORE, env=environment, cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    loaded = set(re.findall(r"Loaded by (\S+) with (\S+)", run.stdout))
    assert loaded and all(
        Path(path).is_relative_to(tmp_path / ".snakemake" / "conda") for both in loaded for path in both
    )
    assert len(table(tmp_path / "results" / "smoke.classification", "classification"))
    assert not (tmp_path / "results" / "cache" / "environment").exists()
    shutil.rmtree(tmp_path / ".snakemake" / "conda")


def test_the_conda_environment_has_the_versions_of_the_constraints_and_a_models_own_replace_them():
    def pins(text):
        return set(yaml.safe_load(text)["dependencies"][-1]["pip"])

    main = pins(MAIN_ENVIRONMENT.read_text())
    assert main <= set((ROOT / "constraints.txt").read_text().splitlines())
    own = pins(conda_environment("Transformers==4.48.3\nregex"))
    assert own - main == {"Transformers==4.48.3", "regex"}
    assert {pin.partition("==")[0] for pin in main - own} == {"transformers", "datasets", "peft", "trl", "wandb"}


def test_an_environment_that_cannot_be_installed_is_named(tiny, tmp_path):
    config = configure(*needy_study(tiny, tmp_path, tmp_path / "gone-1-py3-none-any.whl"), output=tmp_path)
    with pytest.raises(UserError, match=r"Cannot install the environment of needy: .*gone"):
        build(next(work for work in pending(config) if work.labels["rule"] == "install_packages"))


@pytest.mark.real_model
def test_a_download_is_all_that_an_offline_job_needs(tmp_path, monkeypatch):
    (model,) = (config := configure("study=smoke", "cluster=slurm", output=tmp_path)).models
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    build(next(work for work in pending(config) if work.labels["rule"] == "download_weights"))
    fetched = {path.suffix for path in tmp_path.glob("hub/*/snapshots/*/*")}
    assert ".safetensors" in fetched and ".bin" not in fetched
    load = (
        "from evalaware.config.base import Runtime; from evalaware.models.loading import load_model;"
        f"load_model({model.id!r}, revision={model.weights!r}, dtype='float32', runtime=Runtime())"
    )
    offline = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    subprocess.run([sys.executable, "-c", load], env=os.environ | offline, check=True)
