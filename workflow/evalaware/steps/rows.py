"""A model's answer to each prompt under each intervention, which every job that asks the same shares.

So one more strength, layer, sample or prompt costs only its own rows, and a killed job keeps those that it finished.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from evalaware.steps.computation import Computation
from evalaware.store.journal import Journal
from evalaware.store.keys import key_of

if TYPE_CHECKING:
    from evalaware.models.requests import Request
    from evalaware.models.steering import Intervention

# Yields JSON values by the request's position, as they finish.
Answerer = Callable[[list["Request"]], Iterator[Mapping[int, Any]]]


def answered_once(work: Computation[Any], settings: Any, requests: Sequence["Request"], answer: Answerer) -> list[Any]:
    """Return each request's answer. `settings` holds whatever else decides one, beside the model."""
    builder, adapters = work.builder, [run.key for run in work.reads.get("adapters", [])]

    @cache
    def journal(steering: "Intervention | None") -> Journal:
        """One for each cell, so that a job reads no more than its own cells' rows."""
        identity = [builder.cached_as, builder.version, work.model.identity(), adapters, settings]
        return Journal(work.site.cache / "rows" / key_of([*identity, steering and steering.identity()]))

    places = [(journal(request.intervention), key_of([list(request.prompt), request.seed])) for request in requests]
    new = {(own, key): request for (own, key), request in zip(places, requests, strict=True) if key not in own.records}
    asked = list(new)
    for finished in answer(list(new.values())) if new else []:
        for own in {asked[index][0] for index in finished}:
            own.add({asked[index][1]: value for index, value in finished.items() if asked[index][0] is own})
    return [own.records[key] for own, key in places]
