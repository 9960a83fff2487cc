"""Runs that a test can hold, watch and kill, and the reference that they must end like."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from studies import run_here

AWKWARD = """é 結果 it's "$HOME" {x}"""
ONE_CORE = ("--", "--cores", "1")
PATIENCE = 1800  # seconds; only a hang should reach it, even on a busy machine


@contextmanager
def one_thread():
    """The number of threads changes the order of sums, and so the last digits."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield
    torch.set_num_threads(threads)


def reference_run(*overrides, output):
    with one_thread():
        return run_here(*overrides, output=output)


def results(folder):
    tables = sorted((folder / "tables").glob("*.csv"))
    assert tables
    return {path.name: path.read_text() for path in [*tables, folder / "claims.json"]}


def fake_command(folder, name, output):
    """Returns a PATH on which `name` prints `output`."""
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\ncat <<END\n{output}\nEND\n")
    (folder / name).chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


class Started:
    """`evalaware run` in a process group of its own."""

    def __init__(self, command, log, environment):
        self.log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(command, stdout=file, stderr=file, env=environment, start_new_session=True)

    @property
    def output(self):
        return self.log.read_text()

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            assert self.process.poll() is None and time.monotonic() < deadline, self.output
            time.sleep(0.05)
        return found

    def finish(self):
        return self.process.wait(PATIENCE)

    def kill_all(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class Traps:
    """A trap is named <point>-<folder in the cache>; traps/sitecustomize.py has the points."""

    def __init__(self, folder):
        self.folder, self.runs = folder, []
        folder.mkdir()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for run in self.runs:
            run.kill_all()

    def start(self, *words, python=(sys.executable,), **environment):
        path = filter(None, [str(Path(__file__).parent / "traps"), os.environ.get("PYTHONPATH")])
        environment |= {"PYTHONPATH": os.pathsep.join(path), "TRAPS": str(self.folder)}
        command = [*python, "-m", "evalaware", "run", *words]
        self.runs.append(Started(command, self.folder / f"run{len(self.runs)}.log", os.environ | environment))
        return self.runs[-1]

    def set(self, *names, job=""):
        """They catch this job alone, or else any."""
        for name in names:
            (self.folder / name).write_text(job)

    def release(self, name):
        (self.folder / name).unlink()

    def caught(self, run, name, count=1):
        """Wait until `count` jobs have come to the trap, and say who they are."""
        run.until(lambda: len(list(self.folder.glob(f"{name}.*"))) >= count)
        paths = sorted(self.folder.glob(f"{name}.*"), key=lambda path: path.stat().st_mtime_ns)
        return [json.loads(path.read_bytes()) for path in paths]
