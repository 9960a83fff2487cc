"""The settings of a chat model behind an OpenAI-compatible endpoint."""

import os
import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeInt, PositiveFloat, ValidationInfo, field_validator, model_validator

from evalaware.config.base import PUBLIC
from evalaware.config.judge import Judge, Text
from evalaware.errors import UserError

Price = Annotated[float, Field(ge=0)]  # of a million tokens


class Endpoint(Judge):
    calls_api = True

    model: Text
    temperature: Annotated[float, Field(ge=0)] | None = 0.0
    base_url: str | None = None
    api_key_env: str | None = None
    reasoning_effort: str | None = None
    retries: NonNegativeInt = 5
    timeout: PositiveFloat = 120.0
    requests_per_minute: PositiveFloat | None = None
    tokens_per_minute: PositiveFloat | None = None
    input_price: Price | None = None
    output_price: Price | None = None
    batch_discount: Annotated[float, Field(ge=0, le=1)] = 0.5

    # These two raise UserError, because pydantic's own error would repeat the secret.
    @field_validator("base_url")
    @classmethod
    def _holds_no_credentials(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if "@" in url or "?" in url:
            raise UserError(
                "judge.base_url must hold no user name, password or query, because it is stored with the "
                "results. Put the key in the environment variable that judge.api_key_env names."
            )
        if urlsplit(url).scheme not in ("http", "https") or not urlsplit(url).hostname:
            raise UserError("judge.base_url must look like http://localhost:8000/v1")
        return url.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise UserError(
                "judge.api_key_env must be the name of an environment variable in capitals, "
                "such as OPENAI_API_KEY, and not the key itself."
            )
        return name

    @model_validator(mode="after")
    def _is_complete(self, info: ValidationInfo) -> Self:
        if not self.base_url and info.context != PUBLIC:
            raise ValueError(f"a judge of kind {self.kind} needs `base_url`")
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both `input_price` and `output_price`, or neither")
        return self

    def api_key(self) -> str | None:
        if self.api_key_env is None:
            return None
        key = os.environ.get(self.api_key_env, "").strip()
        if not key:
            raise UserError(
                f"The judge {self.name} needs an API key in the environment variable {self.api_key_env}, "
                "which is not set. For a server that needs no key, pass judge.api_key_env=null."
            )
        if not (key.isascii() and key.isprintable()):
            raise UserError(f"{self.api_key_env} holds a line break or another character that no API key has.")
        return key
