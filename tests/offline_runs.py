"""Reads offline runs back with wandb's own reader."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd


class OfflineRun:
    def __init__(self, folder):
        self.folder = folder
        command = [Path(sys.executable).with_name("wandb"), "leet", "inspect", "--json", folder]
        quiet = {"WANDB_ERROR_REPORTING": "false", "WANDB_MODE": "offline", "WANDB_CACHE_DIR": str(folder.parents[2])}
        lines = subprocess.run(command, capture_output=True, check=True, env=os.environ | quiet).stdout.splitlines()
        self.records = [json.loads(line) for line in lines]
        (self.about,) = self.all("run")
        (history,) = self.all("history")
        self.logged = history["item"]

    def all(self, kind):
        return [record[kind] for record in self.records if record["type"] == kind]

    def table(self, name):
        content = json.loads((self.folder / "files" / self.logged[f"{name}.path"]).read_bytes())
        return pd.DataFrame(content["data"], columns=content["columns"])

    def files(self, kind):
        (artifact,) = [artifact for artifact in self.all("artifact") if artifact["type"] == kind]
        return {entry["path"]: Path(entry["local_path"]) for entry in artifact["manifest"]["contents"]}

    def upload(self):
        """All that `wandb sync` would send. A `local_path` only tells it where to find a file."""
        records = json.dumps(self.records, ensure_ascii=False)
        staged = [Path(entry["local_path"]) for it in self.all("artifact") for entry in it["manifest"]["contents"]]
        files = [*staged, *(path for path in (self.folder / "files").rglob("*") if path.is_file())]
        return re.sub(r'"local_path": "[^"]*"', "", records).encode() + b"".join(map(Path.read_bytes, files))


def offline_runs(config):
    runs = [OfflineRun(folder) for folder in (config.folder / "tracking" / "wandb").glob("offline-run-*")]
    by_name = {run.about["display_name"]: run for run in runs}
    assert len(by_name) == len(runs)
    return by_name
