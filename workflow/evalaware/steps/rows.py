"""A model's answer to each prompt under each intervention, which every job that asks the same shares.

So one more strength, layer, sample or prompt costs only its own rows, and a killed job keeps those that it finished.
"""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from evalaware.steps.computation import Computation
from evalaware.store.files import write_atomically
from evalaware.store.journal import Journal
from evalaware.store.keys import key_of

if TYPE_CHECKING:
    from evalaware.models.requests import Request
    from evalaware.models.steering import Intervention

FORMAT_VERSION = 1
SECONDS_BETWEEN_SAVES = 60
# Is given the requests and a name for each. Yields JSON values by the request's position, as they finish.
Answerer = Callable[[list["Request"], list[str]], Iterator[Mapping[int, Any]]]


def answered_once(work: Computation[Any], settings: Any, requests: Sequence["Request"], answer: Answerer) -> list[Any]:
    """Return each request's answer. `settings` holds whatever else decides one, beside the model."""
    builder, adapters = work.builder, [run.key for run in work.reads.get("adapters", [])]
    identity = [builder.cached_as, builder.version, work.model.identity(), adapters, settings]

    @cache
    def cell_of(steering: "Intervention | None") -> str:
        return key_of([*identity, steering and steering.identity()])

    @cache
    def journal(cell: str) -> Journal:
        """One for each cell, so that a job reads no more than its own cells' rows."""
        return Journal(work.site.cache / "rows" / cell)

    places = [(cell_of(request.intervention), key_of([list(request.prompt), request.seed])) for request in requests]
    new = {at: request for at, request in zip(places, requests, strict=True) if at[1] not in journal(at[0]).records}
    asked = list(new)
    for finished in answer(list(new.values()), list(map("/".join, asked))) if new else []:
        for cell in {asked[index][0] for index in finished}:
            journal(cell).add({asked[index][1]: value for index, value in finished.items() if asked[index][0] == cell})
    return [journal(cell).records[key] for cell, key in places]


class RowsInFlight:
    """The tokens of rows that have not ended. They are saved now and then, so that a killed job loses few."""

    def __init__(self, work: Computation[Any], names: Sequence[str]) -> None:
        self._path, self._names, self._saved_at = work.scratch / "in-flight.json", names, time.monotonic()
        self.tokens: dict[int, list[int]] = {}  # by position among the names
        with suppress(FileNotFoundError, ValueError):
            saved = json.loads(self._path.read_bytes())["rows"]
            self.tokens = {index: saved[name] for index, name in enumerate(names) if name in saved}

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES:
            rows = {self._names[index]: tokens for index, tokens in self.tokens.items() if tokens}
            write_atomically(self._path, json.dumps({"format_version": FORMAT_VERSION, "rows": rows}).encode())
            self._saved_at = time.monotonic()
