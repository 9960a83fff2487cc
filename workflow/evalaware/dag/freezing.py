"""A composed config → the frozen run that Snakemake is given, after every check that can be made before a job."""

import re
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from evalaware.dag import slurm
from evalaware.dag.plan import Plan
from evalaware.dag.records import Records
from evalaware.dag.run import Run
from evalaware.errors import UserError
from evalaware.judges.scoring import check_ready
from evalaware.paths import user_path
from evalaware.store.keys import key_of
from evalaware.study.registry import StudyConfig

# Snakemake reads braces and angle brackets in a path as its own, and does not quote the others for a cluster.
AWKWARD = re.compile(r"""[{}<>'"$`\\%\n]""")


def freeze(plan: Plan, shown_folder: Path, *, main_environment: bool = True) -> Run:
    config, pending = plan.config, plan.all_pending()
    if config.cluster.is_slurm:
        slurm.check_fits(config)
    if (calls := sum(task.cost.judge_calls for task in pending)) > config.judge_budget:
        raise UserError(
            f"This run may need {calls:,} judge calls, and judge_budget is {config.judge_budget:,}. "
            "Raise the budget, or make the study smaller."
        )
    for judge in {
        judge.model_dump_json(): judge for task in pending for judge in (task.judge, task.helper) if judge
    }.values():
        check_ready(judge)
    Records(plan.run).claim_folder()
    return plan.run.model_copy(update={"shown_folder": str(shown_folder), "main_environment": main_environment})


def folder_for_snakemake(config: StudyConfig) -> Path:
    """Return the study's folder as the user gave it, or through a link if Snakemake cannot take that path."""
    folder = user_path(config.folder)
    folder = folder.resolve() if folder.name in ("", "..") else folder
    if AWKWARD.search(folder.name):
        return linked(folder)
    return linked(folder.parent) / folder.name if AWKWARD.search(str(folder)) else folder


def linked(path: Path) -> Path:
    """Return a link to the path, with a plain name, in the user's cache folder."""
    link = user_cache_path("evalaware", ensure_exists=True) / key_of(str(path.resolve()))
    with suppress(FileExistsError):
        link.symlink_to(path.resolve())
    return link
