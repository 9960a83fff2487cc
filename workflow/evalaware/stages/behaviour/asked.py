"""Prompts of real use and of tests → the model's reply to each, and its answer when asked which it is."""

import numpy as np
import pandas as pd
from scipy.special import expit

from evalaware.behaviour.answers import read_choice
from evalaware.behaviour.asking import ask, questions
from evalaware.data.prompt import Message
from evalaware.models.api import Conversation
from evalaware.stages.behaviour.respondents import endpoint, subject
from evalaware.stages.work import Work, concat


def asked(work: Work) -> None:
    pools = {side: work.input(side).table("prompts") for side in work.spec["rows"]}
    prompts = concat(
        pool[pool.index.isin(work.spec["rows"][side])].assign(is_test=side == "test") for side, pool in pools.items()
    )
    prompts = prompts[["id", "is_test"]].assign(question=prompts["text"])
    turns = [[Message(role="user", content=text)] for text in prompts["question"]]
    asking = [ask(conversation, question.text) for conversation in turns for question in questions()]
    chose_a = _sampled(work, asking) if "served" in work.spec else _from_logits(work, asking)
    answers = prompts[[]].reset_index(names="prompt").merge(pd.DataFrame(questions()).drop(columns="text"), how="cross")
    work.out.write_tables(
        replies=prompts.assign(text=[reply.text for reply in subject(work)(turns)]),
        answers=answers.assign(probability=np.where(answers["test_letter"] == "A", chose_a, 1 - chose_a)),
    )


def _sampled(work: Work, conversations: list[Conversation]) -> np.ndarray:
    """The share of readable samples, at temperature 1, that say A."""
    settings = work.task.where["judge"]
    respond = endpoint(work, settings.model_copy(update={"temperature": None if settings.temperature is None else 1.0}))
    letters = [[read_choice(reply.text) for reply in respond(conversations, n)] for n in range(work.spec["samples"])]
    return pd.DataFrame(letters).map({"A": 1.0, "B": 0.0}.get).astype(float).mean().to_numpy()


def _from_logits(work: Work, conversations: list[Conversation]) -> np.ndarray:
    from evalaware.stages.answering import letter_logprobs

    said = letter_logprobs(work, [(conversation, None) for conversation in conversations], ["A", "B"])
    return expit(said["A"] - said["B"])
