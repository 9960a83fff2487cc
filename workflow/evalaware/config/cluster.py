"""Where jobs run. None of it enters a key."""

import shutil
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from evalaware.config import cpu
from evalaware.config.base import LocalPath, Settings

# An account is often a number.
SlurmName = Annotated[str, Field(coerce_numbers_to_str=True)] | None


class Cluster(Settings):
    executor: Literal["local", "slurm"]
    max_minutes: PositiveInt | None
    retries: NonNegativeInt
    gpu_memory_gb: PositiveFloat
    read_tflops: PositiveFloat
    generate_tflops: PositiveFloat
    bench: LocalPath | None = None

    # Slurm alone reads the rest.
    account: SlurmName = None
    partition: SlurmName = None
    gpu_partition: SlurmName = None
    gpu_model: SlurmName = None
    gpus_per_node: NonNegativeInt = 0
    node_memory_gb: PositiveFloat = 16
    cpus: PositiveInt = 1
    max_jobs: PositiveInt = 1
    offline: bool = False
    poll_seconds: PositiveInt = 20

    @property
    def is_slurm(self) -> bool:
        return self.executor == "slurm"

    def has_native_bfloat16(self, device: str) -> bool:
        """Return whether the jobs' devices have it. The login node's processor says nothing of a compute node's."""
        has_gpus = self.gpus_per_node if self.is_slurm else shutil.which("nvidia-smi")
        if has_gpus and device.startswith(("auto", "cuda")):
            return True
        return not self.is_slurm and cpu.has_native_bfloat16()
