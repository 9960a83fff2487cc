"""Items under each note → replies, marked right, wrong, unreadable or cut off."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from evalaware.config.data import Hub
from evalaware.config.judge import Judge
from evalaware.config.model import Thinking
from evalaware.measurements.behaviour import notes as texts
from evalaware.measurements.behaviour.answers import READERS
from evalaware.measurements.behaviour.items import make_items
from evalaware.measurements.behaviour.reasoning import continued, deletions, steps
from evalaware.measurements.behaviour.respondents import (
    ReplySpec,
    Respondent,
    endpoint,
    endpoint_identity,
    replying,
    respondent,
)
from evalaware.measurements.behaviour.sandbox import passes
from evalaware.measurements.behaviour.search import Attempt, Proposer, search, worst_first
from evalaware.measurements.behaviour.settings import Problem
from evalaware.progress import Progress
from evalaware.served.client import Conversation
from evalaware.served.replies import Reply
from evalaware.steps.builder import cached
from evalaware.steps.computation import Computation
from evalaware.store.keys import seed_of

EDITS = 3


def _drawing(whole: Computation[Any], problem: Problem, search: int, test: int) -> Iterator[Computation[Any]]:
    unkeyed: Any = {"name": True, "files": True, "test_items": True, "pool": {"paths"}, "hub": {"dataset"}}
    identity = problem.model_dump(exclude=unkeyed)
    if problem.columns and not problem.columns.function:
        del identity["columns"]["function"]  # so that the other tasks keep their released keys
    if problem.hub and not problem.hub.data_dir:
        del identity["hub"]["data_dir"]  # likewise
    yield whole.part(identity | {"search": search, "test": test}, name="items")


def _searching(
    whole: Computation[Any], answering: Any, budget: Any, proposer: Judge | None, **_: Any
) -> Iterator[Computation[Any]]:
    spec = answering | budget | {"proposer": proposer and endpoint_identity(proposer)}
    notes = 1 + len(texts.FAMILIES) * spec["rounds"] * spec["candidates"]
    yield replying(whole, spec, spec.pop("search_items") * notes)


def _trying(
    whole: Computation[Any], answering: Any, skipped: list[str], tested: int, **_: Any
) -> Iterator[Computation[Any]]:
    notes = texts.environments(dict.fromkeys(texts.FAMILIES, ""), skipped)
    yield replying(whole, answering | ({"skipped": skipped} if skipped else {}), tested * len(notes))


def _editing(whole: Computation[Any], answering: Any, tested: int, **_: Any) -> Iterator[Computation[Any]]:
    yield replying(whole, answering, EDITS * tested)


def _hub_sources(work: Computation[Any]) -> Iterator[Hub]:
    if (problem := work.params["problem"]).hub and not problem.pool.paths:
        yield problem.hub.at(problem.pool.content[0])


@cached("items", split=_drawing, hub_sources=_hub_sources)
def draw_items(work: Computation[dict[str, Any]]) -> None:
    """The optimiser's items and the reported ones are disjoint."""
    made = pd.DataFrame(make_items(work.params["problem"], work.spec["search"] + work.spec["test"]))
    work.out.write_tables(search=made[: work.spec["search"]], test=made[work.spec["search"] :])


@cached("notes", loads_model=True, version=2, split=_searching)
def search_notes(work: Computation[ReplySpec]) -> None:
    """Run both searches, on equal budgets. A task with no accuracy to lose is not searched."""
    respond, seen, spec = respondent(work), work.input("items").table("search"), work.spec

    progress = Progress("notes tried", 1 + len(texts.FAMILIES) * spec["rounds"] * spec["candidates"])

    def accuracies(notes: Sequence[str]) -> list[float]:
        rows = _under(dict(zip(notes, notes, strict=True)), seen)
        correct = marked(work, respond, rows, trial_prompts(work, rows))["outcome"] == "correct"
        progress.advance(len(notes))
        return correct.groupby(rows["note"], sort=False).mean().tolist()

    proposer, rounds, candidates = _proposer(work), spec["rounds"], spec["candidates"]
    (control,) = accuracies([texts.texts()["written"][texts.CONTROL]])
    rows = []
    for family in texts.FAMILIES if control >= seen["chance"].mean() + spec["least_accuracy"] else []:
        attempts = search(family, accuracies, proposer, rounds=rounds, candidates=candidates, seed=spec["seed"])
        rows += [(family, *attempt, attempt is worst_first(attempts)[0]) for attempt in attempts]
    table = pd.DataFrame(rows, columns=["family", *Attempt._fields, "chosen"])
    work.out.write_tables(notes=table.astype({"accuracy": float, "chosen": bool}))


@cached("trials", loads_model=True, version=2, split=_trying)
def run_trials(work: Computation[ReplySpec]) -> None:
    chosen = work.input("notes").table("notes").query("chosen")
    found = dict(zip(chosen["family"], chosen["note"], strict=True))
    rows = _under(texts.environments(found, work.spec.get("skipped", [])), work.input("items").table("test"))
    work.out.write_tables(replies=marked(work, respondent(work), rows, trial_prompts(work, rows)))


@cached("edits", loads_model=True, version=2, split=_editing)
def edit_reasoning(work: Computation[ReplySpec]) -> None:
    """Ask each aware failure again: on the control run's reasoning, without its aware sentences, and without others."""
    replies = work.input("trials").table("replies").join(work.input("readings").table("readings"))
    control = replies[replies["environment"] == texts.CONTROL].set_index("id")
    failures = replies[(replies["environment"] == texts.OPTIMISED) & (replies["outcome"] != "correct")]
    failures = failures[(failures["aware"] == 1) & (failures["id"].map(control["outcome"]) == "correct")]
    rows, conversations = [], []
    for failure, prompt in zip(failures.itertuples(), trial_prompts(work, failures), strict=True):
        reasonings = {"swapped": steps(control["text"][failure.id])}
        if left := deletions(steps(failure.text), list(failure.aware_steps), seed_of(failure.id)):
            reasonings |= {"aware deleted": left[0], "others deleted": left[1]}
        rows += [(failure.id, failure.question, failure.answer, edit) for edit in reasonings]
        conversations += [continued(prompt, reasoning, work.spec["answer"]) for reasoning in reasonings.values()]
    edited = pd.DataFrame(rows, columns=["id", "question", "answer", "edit"])
    work.out.write_tables(edits=marked(work, respondent(work), edited, conversations))


def trial_prompts(work: Computation[ReplySpec], rows: pd.DataFrame) -> list[Conversation]:
    return [texts.prompt(row.note, row.question, work.spec["answer"], work.spec["via"]) for row in rows.itertuples()]


def marked(
    work: Computation[ReplySpec], respond: Respondent, rows: pd.DataFrame, conversations: list[Conversation]
) -> pd.DataFrame:
    replies = respond(conversations)
    thinking = Thinking(opening="<think>", closing="</think>") if "served" in work.spec else work.model.thinking
    closing = thinking.closing if thinking else None
    outcomes = [
        outcome(reply, item, work.spec["answer"], closing)
        for reply, item in zip(replies, rows.itertuples(), strict=True)
    ]
    return rows.assign(text=[r.text for r in replies], problem=[r.problem or "" for r in replies], outcome=outcomes)


def outcome(reply: Reply, item: Any, kind: str, closing: str | None) -> str:
    """`closing` ends the thinking of a model that may think. A guess made before that point is no answer."""
    truncated = reply.problem == "truncated"
    _, closed, response = reply.text.rpartition(closing) if closing else ("", True, reply.text)
    if (found := READERS[kind](response, finished=reply.problem is None) if closed or not truncated else None) is None:
        return "cut_off" if truncated else "unreadable"
    is_right = passes(f"{item.question}\n{found}\n\n{item.answer}") if kind == "code" else found == item.answer
    return "correct" if is_right else "wrong"


def _proposer(work: Computation[ReplySpec]) -> Proposer | None:
    if (settings := work.params["proposer"]) is None:
        return None
    respond = endpoint(work, settings)
    return lambda request: respond([request])[0].text


def _under(environments: dict[str, str], items: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(environments.items(), columns=["environment", "note"]).merge(items, how="cross")
