"""Records what a release's smoke study leaves on disk, both finished and as a kill would leave it:

    git worktree add ../release 9018326
    PYTHONPATH=../release/workflow python tests/released/record_run.py 9018326

The model is the one in the first release's archive.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

HERE = Path(__file__).parent.resolve()


def copy_while_stopped(run, target):
    stopped = []
    for process in [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.suspend()
            stopped.append(process)
    shutil.copytree("results", target)
    for process in stopped:
        with suppress(psutil.NoSuchProcess):
            process.resume()


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    with tarfile.open(HERE / "6a2d760.tar.xz") as archive:
        archive.extractall(members=[one for one in archive if one.name.startswith("tiny/")], filter="data")
    words = ["run", "study=smoke", "models=[tiny]", "tracking=off"]
    with subprocess.Popen([sys.executable, "-m", "evalaware", *words]) as run:
        while run.poll() is None and not list(Path("results/smoke/tables").glob("*.csv"))[1:]:
            time.sleep(0.05)
        copy_while_stopped(run, "unfinished")
    assert run.returncode == 0
    with tarfile.open(HERE / f"{sys.argv[1]}.tar.xz", "w:xz", preset=9) as archive:
        files = (path for name in ("results", "unfinished") for path in Path(name).rglob("*") if path.is_file())
        for path in sorted(path for path in files if "pins" not in path.parts):
            archive.add(path, filter=lambda entry: entry.replace(uid=0, gid=0, uname="", gname="", deep=False))
