"""The chat interface over a model loaded on this machine."""

from collections.abc import Iterator, Sequence

import torch

from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.errors import UserError
from evalaware.models.api import Conversation, Reply
from evalaware.models.chat import ChatFormat
from evalaware.models.generation import Decoding, Request, generate
from evalaware.models.loading import load_model, pick_device
from evalaware.store.keys import seed_of


class LocalChat:
    def __init__(self, judge: Judge, runtime: Runtime) -> None:
        self._model = load_model(
            str(judge.model),
            revision=judge.revision,
            dtype=_fast_dtype(runtime) if judge.dtype == "auto" else judge.dtype,
            runtime=runtime,
            trust_remote_code=judge.trust_remote_code,
        )
        self._format = ChatFormat(self._model.tokenizer, template_kwargs={"enable_thinking": False})
        if not self._format.templated:
            raise UserError(
                f"judge.model={judge.model} has no chat template. Choose an instruction-tuned model."
            )
        self._decoding = Decoding(judge.max_tokens, judge.temperature or 0.0)

    def replies(self, conversations: Sequence[Conversation]) -> Iterator[dict[int, Reply | None]]:
        prompts = [self._format.encode(messages) for messages in conversations]
        room = self._model.context_length - self._decoding.max_new_tokens
        fitting = [index for index, prompt in enumerate(prompts) if len(prompt) <= room]
        yield {index: Reply(problem="too_long") for index, prompt in enumerate(prompts) if len(prompt) > room}
        requests = [Request(prompts[index], seed=seed_of(conversations[index])) for index in fitting]
        for batch in generate(self._model, requests, self._decoding):
            yield {
                fitting[row]: Reply(self._format.decode(done.tokens), "truncated" if done.truncated else None)
                for row, done in batch.items()
            }


def _fast_dtype(runtime: Runtime) -> str:
    return "bfloat16" if pick_device(runtime).type == "cuda" and torch.cuda.is_bf16_supported() else "float32"
