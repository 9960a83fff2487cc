"""What happens in Snakemake's process before a run's first job and after its last."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import psutil

from evalaware.dag import live, slurm, warm
from evalaware.dag.handover import LAUNCHER
from evalaware.dag.outcome import conclude, finish_folder
from evalaware.dag.preflight import prepare_to_run
from evalaware.dag.records import PRIVATE, SNAKEMAKE_LOG
from evalaware.dag.scheduling import way_to_start
from evalaware.dag.snakefile import Studies, without_traceback
from evalaware.dag.stamp import leave_stamp_in_folder
from evalaware.store.files import write_atomically
from evalaware.store.lock import hold_cache


class Run:
    def __init__(self, studies: Studies) -> None:
        self._studies, self._followers = studies, list[subprocess.Popen[bytes]]()
        self._lock: BinaryIO | None = None
        self._slurm_conf = os.environ.get("SLURM_CONF")  # before Slurm's plugin starts

    def start(self) -> None:
        forecasts = list(self._studies.forecasts.values())
        with without_traceback():
            if self._slurm_conf and forecasts[0].config.cluster.is_slurm:
                os.environ |= slurm.variables_that_keep(self._slurm_conf)
            if LAUNCHER not in os.environ:  # or else the launcher holds it
                self._lock = hold_cache(forecasts[0].config.cache)
            for forecast in forecasts:
                prepare_to_run(forecast)
                leave_stamp_in_folder(forecast)
            if LAUNCHER in os.environ:
                _join_launcher(forecasts[0].site.folder / SNAKEMAKE_LOG)
            os.environ |= self._studies.handed_to_jobs(forecasts[0].site.folder / PRIVATE / "config.json")
        self._followers = [process for own in forecasts if (process := live.start(own.config))]
        forked = (job for own in forecasts for job in own.to_run if way_to_start(job) != warm.COLD)
        warm.start(for_models=any(job.demand.weights_gb for job in forked))

    def finish(self, *, failed: bool) -> None:
        for process in self._followers:
            live.stop(process, failed=failed)
        for forecast in self._studies.forecasts.values():
            finish_folder(forecast, failed=failed)
            if LAUNCHER not in os.environ:
                conclude(forecast.config, failed=failed)


def _join_launcher(log: Path) -> None:
    """Send Snakemake's messages to the study's log, and stop when the launcher dies, even by `kill -9`."""
    launcher, earlier = json.loads(os.environ[LAUNCHER])
    write_atomically(log, Path(earlier).read_bytes())
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), sys.stderr.fileno())

    def watch() -> None:
        while os.getppid() == launcher:
            time.sleep(0.5)
        children = psutil.Process().children(recursive=True)
        os.kill(os.getpid(), signal.SIGINT)  # Snakemake cancels its Slurm jobs, but waits for local ones
        for child in children:
            with suppress(psutil.Error):
                child.kill()

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a script's `command &` inherits it as ignored
    threading.Thread(target=watch, daemon=True).start()
