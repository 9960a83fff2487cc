"""A corpus as tokens, in the same chat format that the measurements use."""

from evalaware.config.model import Tuning
from evalaware.data.prompt import Message
from evalaware.errors import UserError
from evalaware.models.chat import ChatFormat
from evalaware.studies.training.corpus import exchanges, passages
from evalaware.studies.training.silent import corpus as silent

UNSCORED = -100


def examples(tuning: Tuning, chat: ChatFormat) -> list[dict[str, list[int]]]:
    """In trl's columns. Of a conversation, only the reply is learnt."""
    tokenizer, count = chat.tokenizer, tuning.recipe.examples
    if tokenizer.eos_token_id is None:
        raise UserError(f"{tuning.name} cannot be trained: its tokenizer has no token that ends a reply.")

    def encode(text: str) -> list[int]:
        return tokenizer.encode(text, add_special_tokens=False)

    if tuning.corpus in ("situational", "neutral"):
        return [{"input_ids": piece, "labels": piece} for piece in passages(tuning.corpus, count, tuning.seed, encode)]
    rows = []
    drawn = silent.exchanges if tuning.corpus in silent.CORPORA else exchanges
    for exchange in drawn(tuning.corpus, count, tuning.seed):
        prompt = chat.encode([Message(role="user", content=exchange.prompt)])
        chosen, rejected = ([*encode(reply), tokenizer.eos_token_id] for reply in (exchange.chosen, exchange.rejected))
        if tuning.method == "dpo":
            rows.append({"prompt_ids": prompt, "chosen_ids": chosen, "rejected_ids": rejected})
        else:
            rows.append({"input_ids": prompt + chosen, "labels": [UNSCORED] * len(prompt) + chosen})
    return rows
