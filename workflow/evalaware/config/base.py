"""What all settings share, and the settings that never enter a key."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, protected_namespaces=())


class Runtime(Settings):
    """How models run. It changes speed and memory, and no result beyond rounding."""

    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")] = "auto"
    shard: bool | Literal["auto"] = "auto"
    batch_memory_gb: PositiveFloat = 2.0
