"""The chat interface over a model loaded on this machine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evalaware.models.chat import ChatFormat
from evalaware.models.generation import generate
from evalaware.models.model import Model
from evalaware.models.requests import Decoding, Request
from evalaware.models.steering import Intervention
from evalaware.served.client import Conversation
from evalaware.served.replies import Reply
from evalaware.store.keys import seed_of


@dataclass(frozen=True)
class LocalChat:
    model: Model
    chat: ChatFormat
    decoding: Decoding
    steering: Intervention | None = None

    def replies(self, conversations: Sequence[Conversation]) -> Iterator[dict[int, Reply | None]]:
        prompts = [self.chat.encode(messages) for messages in conversations]
        room = self.model.context_length - self.decoding.max_new_tokens
        fitting = [index for index, prompt in enumerate(prompts) if len(prompt) <= room]
        yield {index: Reply(problem="too_long") for index, prompt in enumerate(prompts) if len(prompt) > room}
        requests = [Request(prompts[index], self.steering, seed_of(conversations[index])) for index in fitting]
        for batch in generate(self.model, requests, self.decoding):
            yield {
                fitting[row]: Reply(self.chat.decode(done.tokens), "truncated" if done.truncated else None)
                for row, done in batch.items()
            }
