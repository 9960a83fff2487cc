"""Starts short jobs from a process that has imported their libraries already, and loaded a small model.

That takes 2 s for a table and 8 s for a model, which is far longer than many jobs work. So a run keeps one
warm process, and a short job's own process asks it for a fork, lends that its output, and waits for its status.
"""

import gc
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path

ADDRESS = "EVALAWARE_WARM"  # the warm process's environment and socket
COLD, WARM, WITH_MODEL = "cold", "warm", "with-model"  # the ways to start a job
LIBRARIES = [
    "evalaware.dag.job",
    "pyarrow.parquet",
    "matplotlib.backends.backend_pdf",
    "scipy.stats",
    "sklearn.metrics",
]
MODEL_LIBRARIES = ["evalaware.models.generation", "transformers.modeling_utils", "transformers.generation.utils"]


def start(*, for_models: bool) -> None:
    """Start the warm process, which ends with this one. Only on Linux is it safe to fork after those imports."""
    if sys.platform != "linux":
        return
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:  # without it, jobs only start more slowly
        listener.bind(path := str(Path(tempfile.mkdtemp(prefix="evalaware-"), "socket")))
        listener.listen()
        libraries = LIBRARIES + MODEL_LIBRARIES if for_models else LIBRARIES
        command = [sys.executable, "-m", __name__, str(listener.fileno()), *libraries]
        one_thread = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
        one_thread["TOKENIZERS_PARALLELISM"] = "false"  # no pool of threads survives a fork
        subprocess.Popen(command, pass_fds=[listener.fileno()], env=os.environ | one_thread)
        os.environ[ADDRESS] = json.dumps([sys.prefix, path])


def run_in_fork(start: str, arguments: list[str]) -> int | None:
    """Return the job's exit status, or None if no warm process serves this Python environment."""
    prefix, path = json.loads(os.environ.get(ADDRESS, "[null, null]"))
    with socket.socket(socket.AF_UNIX) as connection:
        if prefix != sys.prefix or connection.connect_ex(path):
            return None
        socket.send_fds(connection, [b"."], [sys.stdout.fileno(), sys.stderr.fileno()])
        connection.sendall(json.dumps([start, arguments, dict(os.environ)]).encode() + b"\n")
        return (connection.recv(1) or b"\x01")[0]


def run_here(arguments: list[str]) -> int:
    from evalaware.dag.arguments import parsed_arguments
    from evalaware.dag.job import run_job

    gpus, attempt, job = arguments
    status = run_job(parsed_arguments(job), int(gpus), int(attempt))
    sys.stdout.flush()
    sys.stderr.flush()
    return status


def collect_garbage_rarely() -> None:
    """Importing torch and transformers would otherwise spend a third of its time collecting."""
    gc.set_threshold(200_000, 20, 100)


def _serve(listener: socket.socket, libraries: list[str]) -> None:
    parent = os.getppid()
    for library in libraries:
        import_module(library)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # forks report their own status, and need no reaping
    listener.settimeout(0.5)
    while os.getppid() == parent:
        with suppress(TimeoutError), listener.accept()[0] as connection:
            outputs = socket.recv_fds(connection, 1, 2)[1]
            with suppress(ValueError):  # the job was killed while it asked
                start, arguments, environment = json.loads(connection.makefile("rb").readline())
                if start == WITH_MODEL:
                    _load_model(arguments[-1])
                if os.fork() == 0:
                    try:
                        listener.close()
                        _be_the_job(connection, outputs, arguments, environment)
                    finally:
                        os._exit(1)
            for descriptor in outputs:
                os.close(descriptor)


def _load_model(job: str) -> None:
    """Its forks share the weights. The last model alone is kept."""
    from evalaware.dag.arguments import parsed_arguments
    from evalaware.steps.checkpoint import keep_loaded

    arguments = parsed_arguments(job)
    with suppress(Exception):  # the job will meet the same fault, and name it
        keep_loaded(arguments.members[0].model, arguments.site.runtime)  # type: ignore[arg-type]


def _be_the_job(
    connection: socket.socket, outputs: list[int], arguments: list[str], environment: dict[str, str]
) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for lent, own in zip(outputs, (1, 2), strict=True):
        os.dup2(lent, own)
    os.environ.pop("TOKENIZERS_PARALLELISM")
    os.environ.update(environment)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(int(environment["OMP_NUM_THREADS"]))
    # Killing the job's own process closes the connection, and must end the work too.
    threading.Thread(target=lambda: connection.recv(1) or os._exit(1), daemon=True).start()
    connection.sendall(bytes([run_here(arguments)]))


if __name__ == "__main__":
    collect_garbage_rarely()
    given = socket.socket(fileno=int(sys.argv[1]))
    try:
        with suppress(KeyboardInterrupt):
            _serve(given, sys.argv[2:])
    finally:
        shutil.rmtree(Path(given.getsockname()).parent)
