"""What one job can have at most: this machine, or a node of the cluster."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Self

import psutil

from evalaware.config.base import Settings
from evalaware.config.schema import Config

SHARE_OF_OWN_MEMORY = 0.8
CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")


class Machine(Settings):
    memory_gb: float
    gpus: list[str]  # as CUDA_VISIBLE_DEVICES names them
    gpu_memory_gb: float

    @classmethod
    def of(cls, config: Config) -> Self:
        cluster, device = config.cluster, config.runtime.device
        if cluster.is_slurm:
            gpus = list(map(str, range(cluster.gpus_per_node))) if device.startswith(("auto", "cuda")) else []
            return cls(memory_gb=cluster.node_memory_gb, gpus=gpus, gpu_memory_gb=cluster.gpu_memory_gb)
        # With a device that the user chose, such as cuda:1, there is nothing to share out.
        planned = dict.fromkeys(map(str, range(cluster.gpus_per_node)), cluster.gpu_memory_gb)
        sizes = (_visible_gpus() or planned) if device in ("auto", "cuda") else {}
        smallest = min(sizes.values(), default=cluster.gpu_memory_gb)
        return cls(memory_gb=SHARE_OF_OWN_MEMORY * _memory_gb(), gpus=list(sizes), gpu_memory_gb=smallest)


def _memory_gb() -> float:
    limit = CONTAINER_MEMORY.read_text().strip() if CONTAINER_MEMORY.is_file() else ""
    total = psutil.virtual_memory().total
    return min(total, int(limit) if limit.isdigit() else total) / 1e9


def _visible_gpus() -> dict[str, float]:
    """Each GPU's memory. The driver's tool answers at once, where importing torch takes seconds."""
    if not shutil.which("nvidia-smi"):
        return {}
    query = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
    lines = subprocess.run(query, capture_output=True, text=True, check=False).stdout.split("\n")
    sizes = {str(index): int(line) / 1024 for index, line in enumerate(lines) if line.strip().isdigit()}
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None or not sizes:
        return sizes
    names = [name.strip() for name in visible.split(",")]
    return {name: sizes.get(name, min(sizes.values())) for name in names if name and not name.startswith("-")}
