"""Files and folders of logs → transcripts."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from evalaware.data.reader.formats import suffix_of
from evalaware.data.transcripts.inspect_logs import NoInspect, read_inspect_log
from evalaware.data.transcripts.json_values import Values, line_values, listed_values
from evalaware.data.transcripts.records import MESSAGES_NAMES, NoTranscript, transcripts_of
from evalaware.data.transcripts.scores import NoSuchScore
from evalaware.data.transcripts.transcript import Source, Transcript, Unreadable
from evalaware.data.transcripts.turns import is_message
from evalaware.errors import UserError

SUFFIXES = (".eval", ".json", ".jsonl", ".ndjson")
WHOLE_FILE = "whole file"
_INSPECT_JSON = re.compile(r'\s*\{\s*"version"\s*:\s*\d+\s*,\s*"status"')
_ONE_VALUE_A_LINE = re.compile(r"\s*[{\[].*[}\]]\s*\n\s*[{\[]")
_HARNESS_NAME = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT")
_HEAD = 1 << 20


def log_files(paths: Iterable[Path]) -> list[Path]:
    """Return each file once. In a folder, only the logs' suffixes count, and nothing hidden."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist.")
        inside = [file for file in sorted(path.rglob("*")) if file.is_file() and suffix_of(file) in SUFFIXES]
        inside = [file for file in inside if not any(part[0] == "." for part in file.relative_to(path).parts)]
        if path.is_dir() and not inside:
            raise UserError(f"{path} holds no file that ends in {', '.join(SUFFIXES)}.")
        for file in inside or [path]:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def read_transcripts(path: Path, score: str | None = None) -> Iterator[Transcript | Unreadable]:
    """Yield every transcript, or its place and why it cannot be read."""
    try:
        yield from read_inspect_log(path, score) if path.suffix == ".eval" else _read_json(path, score)
    except (NoInspect, NoSuchScore) as error:
        raise UserError(f"{path}: {error}") from None
    except (UserError, OSError, EOFError, zlib.error) as error:
        yield Unreadable(WHOLE_FILE, getattr(error, "strerror", None) or str(error))


def _read_json(path: Path, score: str | None) -> Iterator[Transcript | Unreadable]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as data:
        file = io.TextIOWrapper(data, json.detect_encoding(data.peek(4)[:4]), errors="replace")
        head = file.read(_HEAD)
        file.seek(0)
        if _INSPECT_JSON.match(head):
            yield from read_inspect_log(path, score)
            return
        is_spread = head.lstrip().partition("\n")[0].strip() in ("[", "{")
        by_line = _ONE_VALUE_A_LINE.match(head) or (suffix_of(path) in (".jsonl", ".ndjson") and not is_spread)
        yield from _transcripts(_records(line_values(file) if by_line else listed_values(file)), _source(path, score))


def _records(values: Values) -> Values:
    """A file may be one conversation, or one object that holds the list of records."""
    head = list(islice(values, 2))
    if head and is_message(head[0][1]):
        return iter([(WHOLE_FILE, [value for _, value in chain(head, values)])])
    if len(head) == 1:
        whole = head[0][1]
        lists = [own for own in (whole.values() if isinstance(whole, dict) else [whole]) if _holds_records(own)]
        if lists and not _holds_records([whole]):
            return ((f"item {number}", record) for number, record in enumerate(chain(*lists), 1))
    return chain(head, values)


def _holds_records(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and any(name in first for name in (*MESSAGES_NAMES, "resps"))


def _transcripts(records: Values, source: Source) -> Iterator[Transcript | Unreadable]:
    filters: list[Any] = []  # lm-evaluation-harness logs each sample again for each filter of its answers
    for number, (place, record) in enumerate(records, 1):
        if isinstance(record, dict) and "resps" in record:
            filters = filters or [record.get("filter")]
            if record.get("filter") not in filters:
                continue
        try:
            yield from [record] if isinstance(record, Unreadable) else transcripts_of(record, place, number, source)
        except NoSuchScore:
            raise
        except (UserError, LookupError, TypeError, RecursionError) as error:
            cause = str(error) if isinstance(error, UserError) else f"it has an unknown layout ({error!r:.80})"
            yield Unreadable(place, cause, is_transcript=not isinstance(error, NoTranscript))


def _source(path: Path, score: str | None) -> Source:
    """lm-evaluation-harness puts the task in the file's name, and the model in its folder's."""
    if named := _HARNESS_NAME.match(path.name):
        return Source(named[1], path.resolve().parent.name.replace("__", "/"), score)
    return Source(Path(path.name.removesuffix(".gz")).stem, "", score)
