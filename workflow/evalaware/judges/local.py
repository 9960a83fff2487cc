"""A chat model that is loaded on this machine."""

from pathlib import Path

from evalaware.config.base import Runtime
from evalaware.judges.chat import ChatJudge
from evalaware.served.client import ChatModel


class LocalJudge(ChatJudge):
    keyed = {"model", "revision", "dtype", "temperature", "max_tokens"}
    parameters = 8e9

    def chat_model(self, runtime: Runtime, cache: Path) -> ChatModel:
        from evalaware.judges.pretrained import load_chat

        return load_chat(self, runtime, self.temperature or 0.0)
