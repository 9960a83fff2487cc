"""A checkpoint and how to talk to it."""

from typing import Any

from pydantic import PositiveInt

from evalaware.config.base import Dtype, LocalPath, Name, Settings


class Thinking(Settings):
    opening: str | None = None
    closing: str


class Model(Settings):
    name: Name
    id: LocalPath
    revision: str | None = None
    dtype: Dtype = "auto"
    trust_remote_code: bool = False
    environment: LocalPath | None = None

    chat_template: bool = True
    template_kwargs: dict[str, Any] = {}
    system_prompt: str | None = None
    thinking: Thinking | None = None

    # Pins. They are looked up on first use unless `checked` says that they were compared with the hub.
    depth: PositiveInt = 1
    width: PositiveInt = 1
    parameters: PositiveInt = 1
    checked: bool = False

    # Filled in when the config is resolved: the commit, or the hash of a folder's files.
    weights: str = ""
    packages: str | None = None

    @property
    def size_gb(self) -> float:
        return self.parameters * (4 if self.dtype == "float32" else 2) / 1e9

    def identity(self) -> dict[str, Any]:
        """All that can change an activation or a token."""
        chat = {"chat_template", "template_kwargs", "system_prompt", "thinking"}
        return self.model_dump(include={"weights", "dtype", "packages", *chat})
