"""The files in `conf/`, for callers that have no study."""

from pathlib import Path
from typing import Any, TypeVar

from platformdirs import user_cache_path
from pydantic import ValidationError

from evalaware.config import cpu
from evalaware.config.base import Settings
from evalaware.config.compose import explain_invalid
from evalaware.config.library import Library
from evalaware.errors import UserError
from evalaware.paths import CONF
from evalaware.steps.resolve import Resolver

LIBRARY = Library([CONF])
_Settings = TypeVar("_Settings", bound=Settings)


def user_cache() -> Path:
    return user_cache_path("evalaware")


def resolver() -> Resolver:
    return Resolver(user_cache(), online=True, notes=[], bfloat16_is_native=cpu.has_native_bfloat16())


def validated(schema: type[_Settings], values: dict[str, Any]) -> _Settings:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        raise UserError("\n".join(explain_invalid(error))) from None
