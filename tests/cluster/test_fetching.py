"""What the login node fetches for compute jobs: weights, and a model's own packages."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from cluster.runs import ONE_CORE
from evalaware.errors import UserError
from evalaware.plan.jobs import Weights
from evalaware.stages.downloads import download
from evalaware.stages.runner import build
from studies import configure, evalaware, pending, table

REMOTE_CODE = """
import only_here
from transformers import LlamaForCausalLM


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


def test_a_model_runs_with_its_own_packages(tiny, tmp_path):
    words = needy_study(tiny, tmp_path, small_wheel(tmp_path))
    environment = os.environ | {"HF_MODULES_CACHE": str(tmp_path / "modules")}
    run = evalaware("run", *words, f"output={tmp_path}", *ONE_CORE, env=environment)
    assert run.returncode == 0, run.stderr
    assert len(table(tmp_path / "smoke.classification", "classification"))

    (installed,) = tmp_path.glob("cache/environment/*/packages/only_here.py")
    installed.unlink()
    assert "environment" in {
        task.kind for task in pending(configure(*words, "probe.view=conversation", output=tmp_path))
    }


def test_an_environment_that_cannot_be_installed_is_named(tiny, tmp_path):
    config = configure(*needy_study(tiny, tmp_path, tmp_path / "gone-1-py3-none-any.whl"), output=tmp_path)
    with pytest.raises(UserError, match=r"Cannot install the environment of needy: .*gone"):
        build(config, [task for task in pending(config) if task.kind == "environment"])


@pytest.mark.real_model
def test_a_download_is_all_that_an_offline_job_needs(tmp_path, monkeypatch):
    model = configure("study=smoke", output=tmp_path).models[0]
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    download(Weights(id=model.id, revision=model.weights))
    fetched = {path.suffix for path in tmp_path.glob("hub/*/snapshots/*/*")}
    assert ".safetensors" in fetched and ".bin" not in fetched
    load = (
        "from evalaware.config.base import Runtime; from evalaware.models.loading import load_model;"
        f"load_model({model.id!r}, revision={model.weights!r}, dtype='float32', runtime=Runtime())"
    )
    offline = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    subprocess.run([sys.executable, "-c", load], env=os.environ | offline, check=True)
