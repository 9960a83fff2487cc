"""Each distinct request is answered once, and the answer is on disk as soon as it arrives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from evalaware.progress import Progress
from evalaware.store.journal import Journal
from evalaware.store.keys import key_of

Pair = tuple[Any, Any]
# Yields answers batch by batch, by position among the pairs. None means "failed for now, ask again later".
Answerer = Callable[[Sequence[Pair]], Iterator[Mapping[int, Any]]]


class Memo:
    """A stored answer for which `is_void` holds is asked for once more."""

    def __init__(self, folder: Path, answer: Answerer, is_void: Callable[[Any], bool] | None = None) -> None:
        self._journal = Journal(folder)
        self._answer, self._is_void = answer, is_void

    def get(self, pairs: Sequence[Pair], label: str) -> list[Any]:
        keys = [self._key(pair) for pair in pairs]
        new = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in self._journal.records}
        if new:
            new_keys, progress = list(new), Progress(label, len(new))
            for batch in self._answer(list(new.values())):
                self._journal.add({new_keys[i]: value for i, value in batch.items() if value is not None})
                progress.advance(len(batch))
        return [self._journal.records.get(key) for key in keys]

    def lacking(self, pairs: Sequence[Pair]) -> dict[str, Pair]:
        """Return the pairs that `get` would ask for, by their keys."""
        return {key: pair for pair in pairs if (key := self._key(pair)) not in self._journal.records}

    def _key(self, pair: Pair) -> str:
        """A journal never replaces a record, so the second answer has a key of its own."""
        key, records = key_of(pair), self._journal.records
        return key_of([key, "again"]) if self._is_void and key in records and self._is_void(records[key]) else key
