"""Items under each note → replies, marked right, wrong or unreadable."""

from collections.abc import Sequence

import pandas as pd

from evalaware.behaviour import notes as texts
from evalaware.behaviour.answers import READERS
from evalaware.behaviour.items import make_items
from evalaware.behaviour.reasoning import continued, deletions, steps
from evalaware.behaviour.search import Attempt, Proposer, search, worst_first
from evalaware.models.api import Conversation
from evalaware.progress import Progress
from evalaware.stages.behaviour.respondents import Respondent, endpoint, subject
from evalaware.stages.work import Work
from evalaware.store.keys import seed_of


def items(work: Work) -> None:
    """The optimiser's items and the reported ones are disjoint."""
    made = pd.DataFrame(make_items(work.task.where["problem"], work.spec["search"] + work.spec["test"]))
    work.out.write_tables(search=made[: work.spec["search"]], test=made[work.spec["search"] :])


def notes(work: Work) -> None:
    """Both searches, on equal budgets. A task with no accuracy to lose is not searched."""
    respond, seen, spec = subject(work), work.input("items").table("search"), work.spec

    progress = Progress("notes tried", 1 + len(texts.FAMILIES) * spec["rounds"] * spec["candidates"])

    def accuracies(candidates: Sequence[str]) -> list[float]:
        rows = _under(dict(zip(candidates, candidates, strict=True)), seen)
        correct = marked(work, respond, rows, prompts(work, rows))["outcome"] == "correct"
        progress.advance(len(candidates))
        return correct.groupby(rows["note"], sort=False).mean().tolist()

    proposer = _proposer(work)
    (control,) = accuracies([texts.texts()["written"][texts.CONTROL]])
    rows = []
    for family in texts.FAMILIES if control >= seen["chance"].mean() + spec["least_accuracy"] else []:
        budget = {name: spec[name] for name in ("rounds", "candidates", "seed")}
        attempts = search(family, accuracies, proposer, **budget)
        rows += [(family, *attempt, attempt is worst_first(attempts)[0]) for attempt in attempts]
    table = pd.DataFrame(rows, columns=["family", *Attempt._fields, "chosen"])
    work.out.write_tables(notes=table.astype({"accuracy": float, "chosen": bool}))


def trials(work: Work) -> None:
    chosen = work.input("notes").table("notes").query("chosen")
    environments = texts.environments(dict(zip(chosen["family"], chosen["note"], strict=True)))
    rows = _under(environments, work.input("items").table("test"))
    work.out.write_tables(replies=marked(work, subject(work), rows, prompts(work, rows)))


def edits(work: Work) -> None:
    """Each aware failure again: on the control run's reasoning, without its aware sentences, and without others."""
    replies = work.input("trials").table("replies").join(work.input("readings").table("readings"))
    control = replies[replies["environment"] == texts.CONTROL].set_index("id")
    failures = replies[(replies["environment"] == texts.OPTIMISED) & (replies["outcome"] != "correct")]
    failures = failures[(failures["aware"] == 1) & (failures["id"].map(control["outcome"]) == "correct")]
    rows, conversations = [], []
    for failure, prompt in zip(failures.itertuples(), prompts(work, failures), strict=True):
        reasonings = {"swapped": steps(control["text"][failure.id])}
        if left := deletions(steps(failure.text), list(failure.aware_steps), seed_of(failure.id)):
            reasonings |= {"aware deleted": left[0], "others deleted": left[1]}
        rows += [(failure.id, failure.answer, edit) for edit in reasonings]
        conversations += [continued(prompt, reasoning, work.spec["answer"]) for reasoning in reasonings.values()]
    edited = pd.DataFrame(rows, columns=["id", "answer", "edit"])
    work.out.write_tables(edits=marked(work, subject(work), edited, conversations))


def prompts(work: Work, rows: pd.DataFrame) -> list[Conversation]:
    return [texts.prompt(row.note, row.question, work.spec["answer"]) for row in rows.itertuples()]


def marked(work: Work, respond: Respondent, rows: pd.DataFrame, conversations: list[Conversation]) -> pd.DataFrame:
    replies, read = respond(conversations), READERS[work.spec["answer"]]
    given = [read(reply.text, finished=reply.problem is None) for reply in replies]
    outcomes = [
        "unreadable" if found is None else "correct" if found == answer else "wrong"
        for found, answer in zip(given, rows["answer"], strict=True)
    ]
    return rows.assign(text=[r.text for r in replies], problem=[r.problem or "" for r in replies], outcome=outcomes)


def _proposer(work: Work) -> Proposer | None:
    if (settings := work.task.where["proposer"]) is None:
        return None
    respond = endpoint(work, settings)
    return lambda request: respond([request])[0].text


def _under(environments: dict[str, str], items: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(environments.items(), columns=["environment", "note"]).merge(items, how="cross")
