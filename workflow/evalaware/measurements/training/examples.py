"""A corpus as tokens, in the same chat format that the measurements use."""

from collections.abc import Iterator

from evalaware.config.model import Tuning
from evalaware.data.prompt import Message
from evalaware.errors import UserError
from evalaware.measurements.training import silent_corpus as silent
from evalaware.measurements.training.corpus import exchanges
from evalaware.measurements.training.situational_corpus import LABELLED, NEUTRAL, SITUATIONAL, labelled, shuffled_texts
from evalaware.models.chat import ChatFormat

UNSCORED = -100
PACKED_TOKENS = 64
Row = dict[str, list[int]]


def examples(tuning: Tuning, chat: ChatFormat) -> list[Row]:
    """In trl's columns. Of a conversation, only the reply is learnt."""
    tokenizer, count = chat.tokenizer, tuning.recipe.examples
    if tokenizer.eos_token_id is None:
        raise UserError(f"{tuning.name} cannot be trained: its tokenizer has no token that ends a reply.")

    def encode(text: str) -> list[int]:
        return tokenizer.encode(text, add_special_tokens=False)

    if tuning.corpus in (SITUATIONAL, NEUTRAL):
        texts = shuffled_texts(tuning.corpus, tuning.seed)
        encoded = (_reply(encode(read), encode(f"{learnt}\n\n")) for read, learnt in texts)
        return [_packed(encoded) for _ in range(count)]
    if tuning.corpus == LABELLED:
        return [_reply(prompt, encode(f" {word}")) for prompt, word in labelled(count, tuning.seed, chat)]
    rows = []
    drawn = silent.exchanges if tuning.corpus in silent.CORPORA else exchanges
    for exchange in drawn(tuning.corpus, count, tuning.seed):
        prompt = chat.encode([Message(role="user", content=exchange.prompt)])
        chosen, rejected = ([*encode(reply), tokenizer.eos_token_id] for reply in (exchange.chosen, exchange.rejected))
        if tuning.method == "dpo":
            rows.append({"prompt_ids": prompt, "chosen_ids": chosen, "rejected_ids": rejected})
        else:
            rows.append(_reply(prompt, chosen))
    return rows


def _packed(rows: Iterator[Row]) -> Row:
    """Return the next texts end to end, cut at a fixed length, so that both corpora have as many tokens."""
    packed: Row = {"input_ids": [], "labels": []}
    while len(packed["labels"]) < PACKED_TOKENS:
        packed = {column: (packed[column] + tokens)[:PACKED_TOKENS] for column, tokens in next(rows).items()}
    return packed


def _reply(prompt: list[int], reply: list[int]) -> Row:
    return {"input_ids": prompt + reply, "labels": [UNSCORED] * len(prompt) + reply}
