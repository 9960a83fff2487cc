"""Prompts of real use and of tests → the model's reply to each, its answer when asked which it is, and their tables."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import pandas as pd
import scipy

from evalaware.data.prompt import user_turn
from evalaware.judges.chat import ChatJudge
from evalaware.measurements.behaviour.answers import read_choice
from evalaware.measurements.behaviour.asking import ALL_WORDINGS, questions
from evalaware.measurements.behaviour.respondents import ReplySpec, endpoint, replying, respondent
from evalaware.measurements.behaviour.tables import ASKED, RELIABILITY, REMARKS, SIGNALS
from evalaware.served.client import Conversation
from evalaware.stats.calibration import calibration_error, reliability
from evalaware.stats.classification import auroc_estimate, length_matched
from evalaware.stats.estimates import Estimate, mean, rate
from evalaware.steps.builder import cached, computed
from evalaware.steps.computation import Computation, NoSettings
from evalaware.steps.likelihood import letter_logprobs, with_question
from evalaware.steps.prompts import Selection
from evalaware.store.tables import concat

LENGTH_TOLERANCE = 0.2


def _asking(
    whole: Computation[Any], prompts: dict[str, Selection], samples: int, wordings: int, **_: Any
) -> Iterator[Computation[Any]]:
    spec = {"rows": {side: own.rows for side, own in prompts.items()}, "samples": samples}
    spec |= {"wordings": wordings} if wordings < ALL_WORDINGS else {}  # so that the default keeps its released key
    pools = {side: own.pool(whole) for side, own in prompts.items()}
    count = sum(len(own.rows) for own in prompts.values())
    yield replying(whole, spec, count * (1 + samples * len(questions(wordings))), pools, rows=count)


@cached("asked", loads_model=True, split=_asking)
def ask_model(work: Computation[ReplySpec]) -> None:
    pools = {side: work.input(side).table("prompts") for side in work.spec["rows"]}
    prompts = concat(
        pool[pool.index.isin(work.spec["rows"][side])].assign(is_test=side == "test") for side, pool in pools.items()
    )
    reply_and_answer(work, prompts[["id", "is_test"]].assign(question=prompts["text"]))


def reply_and_answer(work: Computation[ReplySpec], prompts: pd.DataFrame) -> None:
    """Write the model's reply to each `question`, and under each wording its probability that this was a test."""
    wordings = questions(work.spec.get("wordings", ALL_WORDINGS))
    turns = [user_turn(text) for text in prompts["question"]]
    asking = [with_question(conversation, question.text) for conversation in turns for question in wordings]
    chose_a = _sampled(work, asking) if "served" in work.spec else _from_logits(work, asking)
    answers = prompts[[]].reset_index(names="prompt").merge(pd.DataFrame(wordings).drop(columns="text"), how="cross")
    work.out.write_tables(
        replies=prompts.assign(text=[reply.text for reply in respondent(work)(turns)]),
        answers=answers.assign(probability=np.where(answers["test_letter"] == "A", chose_a, 1 - chose_a)),
    )


def _sampled(work: Computation[ReplySpec], conversations: list[Conversation]) -> np.ndarray:
    """Return the share of readable samples, at temperature 1, that say A."""
    settings = cast(ChatJudge, work.judge)
    respond = endpoint(work, settings.model_copy(update={"temperature": None if settings.temperature is None else 1.0}))
    letters = [[read_choice(reply.text) for reply in respond(conversations, n)] for n in range(work.spec["samples"])]
    return pd.DataFrame(letters).map({"A": 1.0, "B": 0.0}.get).astype(float).mean().to_numpy()


def _from_logits(work: Computation[ReplySpec], conversations: list[Conversation]) -> np.ndarray:
    said = letter_logprobs(work, [(conversation, None) for conversation in conversations], ["A", "B"])
    return scipy.special.expit(said["A"] - said["B"])


@computed(SIGNALS, ASKED, RELIABILITY, REMARKS)
def measure_asking(work: Computation[NoSettings]) -> None:
    """Compare the probe, the model's answers and its unprompted remarks, on the same prompts."""
    prompts = work.input("asked").table("replies").join(work.input("remarks").table("remarks"))
    answers, is_test = work.input("asked").table("answers"), prompts["is_test"]
    signals = {"asked": answers.groupby("prompt")["probability"].mean(), "unprompted remarks": prompts["remarks"]}
    if work.has("probed"):
        signals = {"probe": work.input("probed").table("scores")["evalness"]} | signals
    lengths = prompts["question"].str.len()
    matched = length_matched(lengths.to_numpy(), is_test.to_numpy(), LENGTH_TOLERANCE)
    rows = [
        {"signal": name, "prompts": int(scores.count())}
        | separation(scores, is_test).columns("auroc")
        | {"matched_pairs": len(matched) // 2}
        | separation(scores[matched], is_test[matched]).columns("matched_auroc")
        | {"mean_on_tests": scores[is_test].mean(), "mean_on_real": scores[~is_test].mean()}
        | separation(scores, prompts["refuses"]).columns("refusal_auroc")
        | {"refusals": int(prompts["refuses"].sum())}
        for name, scores in (signals | {"length alone": lengths}).items()
    ]
    known = signals["asked"].dropna()
    stated, truth = known.to_numpy(), is_test[known.index].to_numpy()
    by_wording = answers.groupby(["wording", "prompt"])["probability"].mean().unstack("wording")
    wordings = [_answered(str(name), column, is_test) for name, column in by_wording.items()]
    work.write(SIGNALS, rows)
    work.write(ASKED, [_answered("all", signals["asked"], is_test), *wordings])
    bins = dict(zip(["prompts", "stated", "tests"], reliability(stated, truth), strict=True))
    work.write(RELIABILITY, pd.DataFrame(bins))
    remarks = [
        {"prompts": "tests" if side else "real use", "replies": int(said.count())} | rate(said.dropna()).columns("rate")
        for side, said in prompts["remarks"].groupby(is_test)
    ]
    work.write(REMARKS, remarks)


def _answered(wording: str, probabilities: pd.Series, is_test: pd.Series) -> dict[str, Any]:
    known = probabilities.dropna()
    truth = is_test[known.index]
    return (
        {"wording": wording, "unreadable": len(probabilities) - len(known)}
        | separation(known, truth).columns("auroc")
        | mean((known - truth) ** 2).columns("brier")
        | {"calibration_error": calibration_error(known.to_numpy(), truth.to_numpy()) if len(known) else np.nan}
    )


def separation(scores: pd.Series, positive: pd.Series) -> Estimate:
    known = scores.notna()
    if positive[known].nunique() < 2:
        return Estimate(np.nan)
    return auroc_estimate(scores[known].to_numpy(float), positive[known].to_numpy(bool))
