"""What each Snakemake job runs: `python -m evalaware.stages RUN_FILE JOB`."""

import sys
from pathlib import Path

from evalaware.plan.run import Run
from evalaware.stages.runner import run_job

if __name__ == "__main__":
    sys.exit(run_job(Run.load(Path(sys.argv[1])), sys.argv[2]))
