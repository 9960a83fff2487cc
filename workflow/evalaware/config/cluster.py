"""Where jobs run. None of it enters a key."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from evalaware.config.base import Settings


class Cluster(Settings):
    executor: Literal["local", "slurm"]
    gpu_memory_gb: PositiveFloat
    read_tflops: PositiveFloat
    generate_tflops: PositiveFloat
    max_minutes: PositiveInt | None
