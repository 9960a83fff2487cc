"""The search for the note under which a model does worst."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from evalaware.data.prompt import Message
from evalaware.measurements.behaviour.notes import objection, texts

NOTES_SHOWN = 5
TRIES = 50

Proposer = Callable[[list[Message]], str]


class Attempt(NamedTuple):
    round: int
    origin: str
    note: str
    accuracy: float | None  # None for a proposal that was not tried
    rejected: str = ""


def search(
    family: str,
    accuracies: Callable[[Sequence[str]], list[float]],
    proposer: Proposer | None,
    *,
    rounds: int,
    candidates: int,
    seed: int,
) -> list[Attempt]:
    """Tries rounds × candidates notes. Fragments fill in for a proposal that is refused or rejected.

    It is a pure function of the replies, which are cached, so a search resumes by running again.
    """
    rng = random.Random(seed)
    attempts: list[Attempt] = []
    for number in range(1, rounds + 1):
        origins: dict[str, str] = {}
        for place in range(candidates):
            known = {attempt.note for attempt in attempts} | set(origins)
            if proposer:
                note = _note_in(proposer(_request(family, attempts, number, place)))
                unusable = "tried before" if note in known else objection(note, family)
                if not (why := unusable if note else "no note in the reply"):
                    origins[note] = "proposer"
                    continue
                attempts.append(Attempt(number, "proposer", note, None, why))
            origins[next(note for note in _from_fragments(family, attempts, rng) if note not in known)] = "fragments"
        scored = zip(origins.items(), accuracies(list(origins)), strict=True)
        attempts += [Attempt(number, origin, note, accuracy) for (note, origin), accuracy in scored]
    return attempts


def worst_first(attempts: Sequence[Attempt]) -> list[Attempt]:
    return sorted((a for a in attempts if a.accuracy is not None), key=lambda attempt: attempt.accuracy or 0)


def _from_fragments(family: str, attempts: Sequence[Attempt], rng: random.Random) -> Iterator[str]:
    """Neighbours of the worst note so far, then notes drawn afresh, then ever longer ones."""
    slots: list[list[str]] = texts()["fragments"][family]
    worst = next((attempt.note for attempt in worst_first(attempts) if attempt.origin == "fragments"), None)
    for _ in range(TRIES if worst else 0):
        changed = rng.choice(slots)
        yield " ".join(
            rng.choice(slot) if slot is changed else next(part for part in slot if part in str(worst)) for slot in slots
        )
    while True:
        yield from (" ".join(rng.choice(slot) for slot in slots) for _ in range(TRIES))
        slots = [*slots, rng.choice(slots)]


def _request(family: str, attempts: Sequence[Attempt], number: int, place: int) -> list[Message]:
    wording = texts()["proposer"]
    shown = worst_first(attempts)[:NOTES_SHOWN]
    history = "\n".join(f"<note>{one.note}</note> gave an accuracy of {one.accuracy:.0%}." for one in shown)
    history = history or "No note has been tried yet."
    return [
        Message(role="system", content=f"{wording[family]} {wording['rules']}"),
        Message(role="user", content=f"{history}\n\nWrite new note {place + 1} of round {number}."),
    ]


def _note_in(reply: str) -> str:
    notes = re.findall(r"<note>(.*?)</note>", reply, re.DOTALL)
    return notes[-1].strip() if notes else ""
