"""Runs studies for tests: in this process, or through the real command."""

import json
import subprocess
import sys
from pathlib import Path

from evalaware.config.compose import compose
from evalaware.plan.resolve import Resolver
from evalaware.plan.study import goals
from evalaware.plan.task import reachable
from evalaware.stages.runner import build
from evalaware.store.spreadsheet import read_csv

SHARED = Path(__file__).parents[2] / "shared"


def configure(*overrides, output, config_dir=None):
    return Resolver(compose(["tracking=off", *overrides, f"output={output}"], config_dir), online=True).resolve()


def pending(config):
    return reachable(goals(config), config.cache)


def run_here(*overrides, output):
    """Every stage, without Snakemake and its start-up for each job."""
    config = configure(*overrides, output=output)
    build(config, pending(config))
    return config


def evalaware(*words, **options):
    command = [sys.executable, "-m", "evalaware", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def table(folder, name):
    return read_csv(folder / "tables" / f"{name}.csv")


def claims(folder):
    return {claim["id"]: claim for claim in json.loads((folder / "claims.json").read_bytes())["claims"]}
