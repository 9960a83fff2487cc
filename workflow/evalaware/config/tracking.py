"""Where a study is logged."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from evalaware.config.base import Settings

# wandb refuses these characters, and would say so only once the study has run.
_WandbName = Annotated[str, Field(pattern=r"^[^/\\#?%:]+$", max_length=128, coerce_numbers_to_str=True)]


class Tracking(Settings):
    mode: Literal["offline", "online", "off"]
    project: _WandbName = "evalaware"
    entity: _WandbName | None = None
    upload_text: bool = False
    seconds: PositiveFloat = 30
