"""Logs → the transcripts that count. They are read once, into a temporary file."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

from evalaware.data.reader.table import listed
from evalaware.data.transcripts.files import read_transcripts
from evalaware.data.transcripts.scores import as_number, likeliest_field
from evalaware.data.transcripts.transcript import CRASHED, Attempt, Source, Transcript, Unfinished, Unreadable
from evalaware.errors import UserError
from evalaware.progress import Progress
from evalaware.terminal import printable


class Entry(NamedTuple):
    """What a transcript's row takes from its file as a whole."""

    file: str
    score: float | None
    score_field: str


class _Spooled(NamedTuple):
    line: int
    scores: dict[str, str]
    attempt: Attempt | None
    has_crashed: bool


@dataclass
class _Log:
    file: str
    transcripts: list[_Spooled] = field(default_factory=list)
    faults: list[Unreadable] = field(default_factory=list)
    unfinished: Unfinished | None = None


class Run:
    """The transcripts of some logs, and what is amiss with the logs."""

    def __init__(self, spool: IO[str], source: Source) -> None:
        self._spool, self._source, self._lines = spool, source, 0
        self._score_names: dict[str, None] = {}
        self._metadata_names: set[str] = set()
        self.entries: dict[int, Entry] = {}  # by their line in the spool
        self.files: Counter[str] = Counter()  # how many transcripts each gave
        self.scores: list[dict[str, Any]] = []  # each file's field, and how often it gave no number
        self.unreadable: list[dict[str, str]] = []
        self.unfinished: list[dict[str, Any]] = []
        self.passed_over: list[str] = []  # files that gave no transcript, though nothing is wrong with them
        self.crashed = self.replaced = 0

    def read(self, paths: Sequence[Path]) -> None:
        progress = Progress("reading transcripts")
        logs = [self._spooled(path, progress) for path in paths]
        tries = sorted((one.attempt, one.line) for log in logs for one in log.transcripts if one.attempt)
        best = set({attempt.sample: line for attempt, line in tries}.values())
        for log in logs:
            self._add(log, [one for one in log.transcripts if one.attempt is None or one.line in best])

    def check(self, given: Sequence[Path]) -> None:
        """Raise an error if there is nothing to judge, or a setting names something that no record has."""
        source = self._source
        if not self.entries:
            raise UserError(f"No transcript could be read from {', '.join(map(str, given))}.")
        if source.score and source.score not in self._score_names:
            names = listed(list(self._score_names)) or "that the logs hold"
            raise UserError(f"scan.score={source.score} is none of the scores {names}.")
        for what in sorted(source.fields.keys() - source.fields_found):
            raise UserError(f"scan.fields.{what}={source.fields[what]} is a field of no record.")
        if absent := [name for name in source.metadata if name not in self._metadata_names]:
            raise UserError(f"No record has the field {absent[0]}, by itself or in its metadata.")

    def __iter__(self) -> Iterator[Transcript]:
        return (transcript for _, transcript in self.only(range(len(self.entries))))

    def only(self, numbers: Container[int]) -> Iterator[tuple[int, Transcript]]:
        """Yield these transcripts in their order, each with its number, which is its row's."""
        self._spool.seek(0)
        texts = enumerate(text for line, text in enumerate(self._spool) if line in self.entries)
        return ((number, Transcript.model_validate_json(text)) for number, text in texts if number in numbers)

    def _spooled(self, path: Path, progress: Progress) -> _Log:
        log = _Log(printable(str(path)))
        for found in read_transcripts(path, self._source):
            if isinstance(found, Transcript):
                print(found.model_dump_json(), file=self._spool)
                log.transcripts.append(_Spooled(self._lines, found.scores, found.attempt, found.incomplete == CRASHED))
                self._lines += 1
                self._metadata_names.update(found.metadata)
                progress.advance()
            elif isinstance(found, Unreadable):
                log.faults.append(found)
            else:
                log.unfinished = found
        return log

    def _add(self, log: _Log, kept: list[_Spooled]) -> None:
        self.replaced += len(log.transcripts) - len(kept)
        self.crashed += sum(one.has_crashed for one in kept)
        if kept or any(fault.is_transcript for fault in log.faults):
            self.unreadable += [{"file": log.file, "place": one.place, "cause": one.cause} for one in log.faults]
        elif log.transcripts:
            self.passed_over.append(f"{log.file}: a retry or a copy of this log has all of its samples")
        else:
            self.passed_over.append(f"{log.file}: {log.faults[0].cause if log.faults else 'it is empty'}")
        if kept:
            self.files[log.file] += len(kept)
            if log.unfinished:
                self.unfinished.append({"file": log.file, **asdict(log.unfinished)})
            self._add_scores(log.file, kept)

    def _add_scores(self, file: str, kept: list[_Spooled]) -> None:
        self._score_names |= {name: None for one in kept for name in one.scores}
        name = self._source.score or likeliest_field([one.scores for one in kept]) or ""
        numbers = {one.line: as_number(one.scores[name]) for one in kept if name in one.scores}
        self.entries |= {one.line: Entry(file, numbers.get(one.line), name) for one in kept}
        if name:
            unreadable = sum(number is None for number in numbers.values())
            self.scores.append(
                {"file": file, "field": name, "unreadable": unreadable, "absent": len(kept) - len(numbers)}
            )
