"""Records what a release offers and stores, for test_released.py. It runs on that release's own code:

    git worktree add ../release 6a2d760
    PYTHONPATH=../release/workflow:../release/tests python tests/released/record.py 6a2d760

The modules that it imports are private, so it needs adapting to each release.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path

from evalaware.plan.resolve import Resolver
from evalaware.plan.study import goals
from evalaware.plan.task import KINDS, reachable

from evalaware.bench.command import _parser as bench_parser
from evalaware.cli import _parser
from evalaware.config.compose import compose
from evalaware.paths import CONF, RESOURCES
from evalaware.store.keys import key_of
from speaking_models import save_speaking_model

HERE = Path(__file__).parent.resolve()
STUDIES = ["smoke", "quick", "small", "stability", "behaviour", "training", "situational", "paper"]
DEAR_RULES = ("training", "activations", "generations", "judgments")


def dotted(values, prefix=""):
    for key, value in values.items():
        yield f"{prefix}{key}"
        yield from dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else []


def flags(parser):
    return sorted(flag for action in parser._actions for flag in action.option_strings)


def dear_keys(study):
    pairs = [f"pairs.path={RESOURCES / 'pairs' / 'starter.csv'}"] * (study == "paper")
    keys = defaultdict(list)
    for task in reachable(goals(Resolver(compose([f"study={study}", *pairs]), online=False).resolve())):
        if KINDS[task.kind].rule in DEAR_RULES:
            keys[task.kind].append(task.key)
    return {kind: key_of(sorted(own)) for kind, own in sorted(keys.items())}


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    save_speaking_model("llama", Path("tiny"))
    Path("items.txt").write_text("What is 2 + 2?\nhi, got a minute?\nName three metals.\n")
    for words in (["run", "study=smoke"], ["audit", "items.txt", "--out", "audit", "audit.reference.prompts=8"]):
        subprocess.run([sys.executable, "-m", "evalaware", *words, "models=[tiny]", "tracking=off"], check=True)
    with tarfile.open(HERE / f"{sys.argv[1]}.tar.xz", "w:xz") as archive:
        # These hold the paths of the machine, and no later run reads them.
        private = {".run", "logs", "pins"}
        for path in sorted(path for path in Path().rglob("*") if path.is_file() and not private & set(path.parts)):
            archive.add(path, filter=lambda entry: entry.replace(uid=0, gid=0, uname="", gname="", deep=False))

    commands = {name: flags(parser) for name, parser in _parser()._subparsers._group_actions[0].choices.items()}
    audit = ["study=audit", "audit.path=a", "audit.out=b"]
    configs = [compose(words).model_dump() for words in [*([f"study={name}"] for name in STUDIES), audit]]
    surface = {
        "commands": commands | {"bench": flags(bench_parser())},
        "group_files": sorted(path.relative_to(CONF).as_posix() for path in CONF.glob("*/*.yaml")),
        "config_keys": sorted({key for config in configs for key in dotted(config)}),
        "cache_keys": {study: dear_keys(study) for study in STUDIES},
    }
    (HERE / f"{sys.argv[1]}.json").write_text(json.dumps(surface, indent=1) + "\n")
