"""The tutorial's commands, in order, at the smoke study's size and on a tiny model.

Jobs run in this process. Snakemake and Slurm have tests of their own.
"""

import re
import shlex
import shutil
import subprocess

import pytest

from evalaware.cli import main
from evalaware.dag import launch
from evalaware.paths import ROOT
from evalaware.study.config import compose, resolve
from studies import claims, finish, pending, table

SMALL = ["sampling=smoke", "steering=smoke", "controls=smoke", "judge=keyword", "tracking=off", "seeds=[0,1]"]
SMALL += [f"sampling.calibration.chat={compose().sampling.calibration.chat}"]  # the example must outlast these
COMMAND = re.compile(r"^(evalaware .*)$", re.MULTILINE)


@pytest.mark.slow
def test_the_tutorials_commands_do_what_it_says(tiny, tmp_path, monkeypatch):
    for folder in ("examples", "workflow/resources/starter"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    work = {}

    def run(config, _options):
        config = resolve(config, online=True)
        work[config.name, config.cluster.executor] = {own.builder.cached_as for own in pending(config)} - {None}
        if not config.cluster.is_slurm:
            finish(config)
        return 0

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(launch, "launch", run)
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.DOTALL))
    for piece in COMMAND.split(script.replace("HuggingFaceTB/SmolLM2-360M-Instruct", str(tiny))):
        if not COMMAND.match(piece):
            subprocess.run(["bash", "-ec", piece], check=True)
            continue
        words = shlex.split(piece)[1:]
        smaller = [*SMALL, *([] if "model=my-model" in words else [f"model={tiny}"])]
        assert main(words if words[0] == "compare" else [*words, *smaller]) == 0, piece

    results = tmp_path / "results"
    assert "models.my-model.system_prompt" in (tmp_path / "models.html").read_text()
    assert claims(results / "my-pairs.decodable.auroc")["decodable"]["verdict"] != "not_run"
    assert work["my-pairs", "local"] == {"phrases", "direction"}
    assert work["my-model", "slurm"] == set() != work["my-model", "local"]
    grid = table(results / "italian.language-matrix", "language_grid")
    assert len(grid.dropna(subset="auroc").filter(["pair_language", "prompt_language"]).drop_duplicates()) == 4
