"""What each Snakemake job runs: `python -m evalaware.stages RUN_FILE JOB GPUS`."""

import sys
from pathlib import Path

from evalaware.plan.run import Run
from evalaware.stages.runner import run_job

if __name__ == "__main__":
    run_file, job, gpus = sys.argv[1:]
    sys.exit(run_job(Run.load(Path(run_file)), job, int(gpus)))
