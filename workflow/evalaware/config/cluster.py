"""Where jobs run. None of it enters a key."""

import os
import shutil
from functools import cache
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from evalaware.config import cpu
from evalaware.config.base import LocalPath, Settings

# An account is often a number.
SlurmName = Annotated[str, Field(coerce_numbers_to_str=True)] | None
# Assumed TFLOP/s in reading and in generating.
GPU_SPEEDS, CPU_SPEEDS, NATIVE_BFLOAT16_SPEEDS = (300, 30), (0.1, 0.05), (0.6, 0.4)


class Cluster(Settings):
    executor: Literal["local", "slurm"]
    max_minutes: PositiveInt | None
    retries: NonNegativeInt
    gpu_memory_gb: PositiveFloat
    gpus_per_node: NonNegativeInt = 0
    read_tflops: PositiveFloat | None
    generate_tflops: PositiveFloat | None
    slow_path_share: PositiveFloat = 0.25
    bench: LocalPath | None = None
    preflight_minutes: NonNegativeInt = 60

    # Slurm alone reads the rest.
    account: SlurmName = None
    partition: SlurmName = None
    gpu_partition: SlurmName = None
    gpu_model: Annotated[str, Field(coerce_numbers_to_str=True, pattern=r"^[\w.-]+$")] | None = None
    node_memory_gb: PositiveFloat = 16
    cpus: PositiveInt = 1
    max_jobs: PositiveInt = 1
    offline: bool = False
    poll_seconds: PositiveInt = 20

    @property
    def is_slurm(self) -> bool:
        return self.executor == "slurm"

    def uses_gpus(self, device: str) -> bool:
        has_gpus = self.gpus_per_node or (not self.is_slurm and _has_gpu_driver(os.environ.get("PATH")))
        return bool(has_gpus) and device.startswith(("auto", "cuda"))

    def speeds(self, device: str, dtype: str = "float32") -> tuple[float, float]:
        """Return the TFLOP/s of a job in reading and in generating."""
        on_cpu = NATIVE_BFLOAT16_SPEEDS if dtype == "bfloat16" and self.has_native_bfloat16(device) else CPU_SPEEDS
        reading, generating = GPU_SPEEDS if self.uses_gpus(device) else on_cpu
        return self.read_tflops or reading, self.generate_tflops or generating

    def has_native_bfloat16(self, device: str) -> bool:
        """Return whether the jobs' devices have it. The login node's processor says nothing of a compute node's."""
        return self.uses_gpus(device) or (not self.is_slurm and cpu.has_native_bfloat16())


@cache
def _has_gpu_driver(path: str | None) -> bool:
    return shutil.which("nvidia-smi", path=path) is not None
