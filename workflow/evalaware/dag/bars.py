"""In a terminal, a bar for each model takes the place of the jobs' lines of progress."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from evalaware.dag.monitor import Monitor, rough_time
from evalaware.progress import LINE

SECONDS_BETWEEN_UPDATES = 1


@contextmanager
def progress_bars(folder: Path, output: IO[bytes]) -> Iterator[None]:
    """`output` is what the jobs write. Their warnings and errors appear above the bars."""
    name, about = (TextColumn(f"{{task.{field}}}", markup=False) for field in ("description", "fields[about]"))
    bars, ended = Progress(name, BarColumn(24), TaskProgressColumn(), about, auto_refresh=False), threading.Event()
    monitor = Monitor(folder)
    announcements = {job.about for job in monitor.jobs}
    rows = {owner: bars.add_task(owner, total=1, about="") for owner in monitor.owned}

    def update() -> None:
        for owner, standing in monitor.standings().items():
            doing = ", ".join(dict.fromkeys(standing.running)) or "waiting"
            text = f"{rough_time(standing.minutes_left)} left · {doing}" if standing.jobs_done < standing.jobs else ""
            bars.update(rows[owner], completed=standing.share, about=text)
        bars.refresh()

    def keep_updating() -> None:
        while not ended.wait(SECONDS_BETWEEN_UPDATES):
            update()
        update()

    def relay() -> None:
        for line in (line.decode(errors="replace").rstrip("\n") for line in output):
            if line not in announcements and not LINE.fullmatch(line):
                bars.console.out(line, highlight=False)

    threads = [threading.Thread(target=target, daemon=True) for target in (keep_updating, relay)]
    with bars:
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            ended.set()
            for thread in threads:
                thread.join(2)  # a job that is slow to die may still hold the pipe
