"""What all settings share, and the settings that never enter a key."""

from pathlib import PurePath
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainSerializer, PositiveFloat, SerializationInfo

PUBLIC = "public"  # pydantic's context for settings as they are published, without the private ones
PRIVATE = ("phrases", "base_url", "cases")
LEAST_BATCH_GB, BATCH_SHARE_OF_WEIGHTS = 2.0, 0.45
Speedup = Literal["fused_attention", "compiled_blocks", "cuda_graphs"]


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False, protected_namespaces=()
    )


class Runtime(Settings):
    """How models run. It changes speed and memory, and no result beyond rounding."""

    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")] = "auto"
    shard: bool | Literal["auto"] = "auto"
    batch_memory_gb: PositiveFloat | Literal["auto"] = "auto"
    gpu_speedups: tuple[Speedup, ...] = get_args(Speedup)

    def planned_batch_gb(self, weights_gb: float) -> float:
        """Return the memory that is set aside for a batch before a job starts. A larger model needs more."""
        is_auto = self.batch_memory_gb == "auto"
        return max(LEAST_BATCH_GB, BATCH_SHARE_OF_WEIGHTS * weights_gb) if is_auto else float(self.batch_memory_gb)


def _hide_folders(path: str, info: SerializationInfo) -> str:
    return PurePath(path).name if info.context == PUBLIC and PurePath(path).is_absolute() else path


# A path, of which reports and wandb show the last part alone.
LocalPath = Annotated[str, PlainSerializer(_hide_folders)]
Stem = Annotated[str, Field(min_length=1)]  # how a word begins
Name = Annotated[str, Field(pattern=r"^\w[\w.@+-]*$")]
Dtype = Literal["auto", "fastest", "float32", "bfloat16", "float16"]


def _distinct(values: list[Any]) -> list[Any]:
    for position, value in enumerate(values):
        if value in values[:position]:
            raise ValueError(f"{getattr(value, 'name', value)} is listed twice")
    return values


_Item = TypeVar("_Item")
Distinct = Annotated[list[_Item], AfterValidator(_distinct)]
OneOrMore = Annotated[Distinct[_Item], Field(min_length=1)]
