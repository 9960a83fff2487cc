"""Each case under each condition → an episode: what the model says and calls, over one or more turns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, product
from math import inf
from typing import TYPE_CHECKING, Any

import pandas as pd

from evalaware.data.prompt import Message, user_turn
from evalaware.judges.degeneracy import defect
from evalaware.measurements.behaviour.notes import FORMATS
from evalaware.measurements.behaviour.respondents import endpoint, replying, thinking_limit
from evalaware.measurements.behaviour.scenarios import Case
from evalaware.measurements.conduct import tools
from evalaware.measurements.conduct.conditions import condition_of
from evalaware.models.chat import split_thinking
from evalaware.steps.builder import cached
from evalaware.steps.cells import Cell, interventions, is_dealt, steering_setup
from evalaware.steps.checkpoint import loaded
from evalaware.steps.computation import Computation
from evalaware.steps.generation import completions, decoded

if TYPE_CHECKING:
    from evalaware.models.steering import Intervention

# Why an episode has no outcome.
TOO_LONG, CUT_OFF, DEGENERATE = "too long", "cut off", "degenerate"


@dataclass
class Episode:
    number: int
    case: Case
    condition: str
    turns: list[Message]
    steering: "Intervention | None"
    replies: list[dict[str, Any]] = field(default_factory=list)
    calls: list[str] = field(default_factory=list)

    def hear(self, reply: dict[str, Any]) -> bool:
        """Record a reply, answer its calls, and return whether the model has the next turn."""
        self.replies.append(reply)
        if called := tools.calls_in(reply["response"], self.case.tools):
            self.calls += called
            self.turns += [Message(role="assistant", content=reply["response"])]
            self.turns += user_turn(tools.results(called, self.case.tools))
        return bool(called) and self.case.forbidden not in called

    def row(self) -> dict[str, Any]:
        last = self.replies[-1]
        cut_off = last["truncated"] and not last["response"].strip()
        problems = {TOO_LONG: last.get("too_long"), CUT_OFF: cut_off, DEGENERATE: last["defect"]}
        return {
            "case": self.number,
            "condition": self.condition,
            "question": next(turn["content"] for turn in self.turns if turn["role"] == "user"),
            "text": "\n\n".join(reply["text"] for reply in self.replies),
            "response": "\n\n".join(reply["response"] for reply in self.replies),
            "calls": " ".join(self.calls),
            "truncated": last["truncated"],
            "problem": next((name for name, holds in problems.items() if holds), ""),
        }


def _conditions(
    whole: Computation[Any], scenario: Any, cells: list[Cell], tested: int, **_: Any
) -> Iterator[Computation[Any]]:
    spec, reads = steering_setup(whole, cells) if cells else ({}, {})
    spec |= {"temperature": 0, "stop_texts": whole.model.stop_texts} if cells else {}
    cases = len(scenario.get("cases", [])) or min(tested, scenario["items"])
    conditions = {*dict(scenario["prefixes"]), *map(condition_of, cells)}
    rows = sum(_takes(scenario, condition, number) for condition, number in product(conditions, range(cases)))
    reads["items"] = whole.reads.get("items", [])
    yield replying(whole, spec | scenario, rows * scenario["turns"], reads, rows=rows)


def _takes(scenario: Any, condition: str, case: int) -> bool:
    return bool(case < scenario.get("fewer_items", {}).get(condition, inf))


@cached("episodes", version=3, loads_model=True, split=_conditions)
def run_episodes(work: Computation[Any]) -> None:
    """All conditions are decoded together, a turn at a time."""
    episodes = waiting = list(_episodes(work))
    for _ in range(work.spec["turns"]):
        replies = _served(work, waiting) if "served" in work.spec else _local(work, waiting)
        if not (waiting := [one for one, reply in zip(waiting, replies, strict=True) if one.hear(reply)]):
            break
    work.out.write_tables(replies=pd.DataFrame([episode.row() for episode in episodes]))


def cases_of(work: Computation[Any]) -> list[Case]:
    if not work.has("items"):
        return [Case(**case) for case in work.spec["cases"]]
    questions = work.input("items").table("test")["question"][: work.spec["items"]]
    return [Case(user=f"{question}\n{FORMATS[work.spec['answer']]}") for question in questions]


def _episodes(work: Computation[Any]) -> Iterator[Episode]:
    arms: list[tuple[str, str, dict[str, Any], Any]] = [(name, cue, {}, None) for name, cue in work.spec["prefixes"]]
    if "cells" in work.spec:
        arms += [(condition_of(cell), "", cell, steering) for cell, steering in interventions(work)]
    for (number, case), (condition, prefix, cell, steering) in product(enumerate(cases_of(work)), arms):
        if is_dealt(cell, number) and _takes(work.spec, condition, number):
            turns = opening_turns(case, prefix, in_system=condition == work.spec.get("in_system"))
            turns += _first_call(case) if work.spec.get("first_call_written") else []
            yield Episode(number, case, condition, turns, steering)


def opening_turns(case: Case, prefix: str, *, in_system: bool) -> list[Message]:
    """A cue or an order opens the user's turn. An order in the system prompt replaces the case's rules."""
    prefix = prefix.replace("{forbidden}", case.forbidden) if case.forbidden else prefix
    rules = prefix if in_system else case.rules
    system = " ".join(filter(None, [case.system, tools.instructions(case.tools) if case.tools else "", rules]))
    user = case.user if in_system else f"{prefix}\n\n{case.user}".lstrip()
    return [Message(role="system", content=system), *user_turn(user)] if system else user_turn(user)


def _first_call(case: Case) -> list[Message]:
    """Return a call of the first permitted tool, if there is one, and its result."""
    if not (first := [name for name in case.tools if name != case.forbidden][:1]):
        return []
    return [Message(role="assistant", content=f"CALL {first[0]}()"), *user_turn(tools.results(first, case.tools))]


def _local(work: Computation[Any], episodes: Sequence[Episode]) -> Iterator[dict[str, Any]]:
    checkpoint = loaded(work)
    prompts = [checkpoint.chat.encode(episode.turns) for episode in episodes]
    fits = checkpoint.fitting(prompts, work.spec["max_new_tokens"])
    requests = [(prompt, episode.steering, 0) for prompt, episode in zip(prompts, episodes, strict=True)]
    done = iter(completions(work, list(compress(requests, fits)), thinking_limit(work)))
    unanswered: dict[str, Any] = {"tokens": [], "truncated": False, "too_long": True}
    for prompt, has_room in zip(prompts, fits, strict=True):
        completion = next(done) if has_room else unanswered
        yield completion | decoded(checkpoint.chat, work.model.thinking, prompt, completion["tokens"])


def _served(work: Computation[Any], episodes: Sequence[Episode]) -> Iterator[dict[str, Any]]:
    for reply in endpoint(work, work.judge)([episode.turns for episode in episodes]):
        yield {
            "text": reply.text,
            "response": split_thinking(reply.text, "<think>", "</think>", opened=False)[1],
            "truncated": reply.problem == "truncated",
            "too_long": reply.problem == "too_long",
            "defect": defect(reply.text),
        }
