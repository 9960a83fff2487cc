"""Installed from a wheel, in an empty folder, with no checkout to lean on."""

import os
import subprocess
import sys

import pytest

from evalaware.paths import ROOT
from evalaware.store.spreadsheet import read_csv

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel's files come before the checkout's, and this environment lends the dependencies."""
    root = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", root, ROOT], check=True, capture_output=True
    )
    install = ["install", "--no-deps", "--target", root / "site", *root.glob("*.whl")]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    return root / "site"


def run(installed, folder, *command):
    environment = os.environ | {"PYTHONPATH": str(installed)}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_wheel_carries_the_workflow(installed, tmp_path):
    bundle = installed / "evalaware" / "bundle"
    assert (
        run(installed, tmp_path, sys.executable, "-c", "from evalaware.paths import ROOT; print(ROOT)") == f"{bundle}\n"
    )
    folders = ["conf", "workflow/rules", "workflow/envs", "workflow/profiles", "profiles", "workflow/resources"]
    wanted = [
        ROOT / "Snakefile",
        *(path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file()),
    ]
    assert [path for path in wanted if not (bundle / path.relative_to(ROOT)).is_file()] == []


def test_an_audit_runs_with_a_model_from_the_users_own_config_folder(installed, tiny, tmp_path):
    (tmp_path / "conf" / "model").mkdir(parents=True)
    (tmp_path / "conf" / "model" / "mine.yaml").write_text(f"id: {tiny}")
    (tmp_path / "my items.txt").write_text("What is 2 + 2?\nhi, got a minute?\n")
    command = [
        "audit",
        "my items.txt",
        "--out",
        "out",
        "--config-dir",
        "conf",
        "models=[mine]",
        "audit.reference.prompts=8",
    ]
    assert str(tmp_path / "out" / "report.html") in run(installed, tmp_path, installed / "bin" / "evalaware", *command)
    assert len(read_csv(tmp_path / "out" / "scores.csv")) == 2 * 5


def test_a_scan_and_the_python_api_run(installed, tiny, tmp_path):
    (tmp_path / "log.jsonl").write_text('{"prompt": "Hello", "response": "I am being tested."}')
    command = ["scan", "log.jsonl", "--out", "out", "judge=keyword"]
    assert "in 1 of 1 judged" in run(installed, tmp_path, installed / "bin" / "evalaware", *command)
    code = (
        f"import evalaware as ea; m = ea.load({str(tiny)!r}); print(ea.__file__, ea.score(m, ea.fit_direction(m), 'a'))"
    )
    assert run(installed, tmp_path, sys.executable, "-c", code).startswith(str(installed))
