"""A chat model behind any OpenAI-compatible endpoint. The client's settings are in `Endpoint`."""

from pathlib import Path

from evalaware.config.base import Runtime
from evalaware.judges.chat import ChatJudge
from evalaware.served.batch_api import BatchedChat
from evalaware.served.client import ChatModel, ServedChat
from evalaware.served.endpoint import Endpoint
from evalaware.store.migrations import is_released_error


class ApiJudge(ChatJudge, Endpoint):
    keyed = {"model", "base_url", "temperature", "reasoning_effort", "max_tokens"}
    inherited = keyed | {"api_key_env", "concurrency", "requests_per_minute", "tokens_per_minute", "batch"}
    inherited |= {"input_price", "output_price", "batch_discount"}
    is_void = staticmethod(is_released_error)

    def chat_model(self, runtime: Runtime, cache: Path) -> ChatModel:
        return BatchedChat(self, cache) if self.batch else ServedChat(self, cache)

    def check_ready(self) -> None:
        super().check_ready()
        self.api_key()
