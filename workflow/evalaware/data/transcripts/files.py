"""A file of logs → its transcripts."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from evalaware.data.reader.formats import read_table, suffix_of
from evalaware.data.reader.formats.source import load
from evalaware.data.reader.table import Expected
from evalaware.data.transcripts import limits
from evalaware.data.transcripts.folders import subagent_files
from evalaware.data.transcripts.inspect_logs import NoInspect, is_inspect_header, read_archive, read_json_log
from evalaware.data.transcripts.json_values import FAULTS, Values, line_values, listed_values, numbered, wrapped_values
from evalaware.data.transcripts.layouts import is_agent_run, usual_records
from evalaware.data.transcripts.records import NAMES, NoTranscript, holds_transcript, transcripts_of
from evalaware.data.transcripts.sessions import Reader, claude_code, session_reader
from evalaware.data.transcripts.transcript import WHOLE_FILE, Found, Source, Transcript, Unreadable
from evalaware.errors import UserError
from evalaware.store.decoding import encoding_of_stream

TABLES = (".csv", ".tsv", ".parquet", ".xlsx")
_ONE_VALUE_A_LINE = re.compile(r"\s*[{\[].*[}\]]\s*\n\s*[{\[]")
_HARNESS_NAME = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT")
_HEAD = 1 << 20
_DAMAGE = (OSError, EOFError, zlib.error)
_ODD_LAYOUT = (LookupError, TypeError, AttributeError, ValueError, RecursionError)


def read_transcripts(path: Path, source: Source | None = None) -> Iterator[Found]:
    """Yield every transcript, or its place and why it cannot be read."""
    faults = 0
    try:
        for found in _read(path, _named(path, source or Source())):
            yield _within_limits(found)
            faults = faults + 1 if isinstance(found, Unreadable) else 0
            if isinstance(found, Unreadable) and faults == limits.MAX_FAULTS_IN_A_ROW:
                cause = f"{faults:,} records in a row could not be read"
                yield Unreadable(f"all after {found.place}", cause, found.is_transcript)
                return
    except NoInspect as error:
        raise UserError(f"{path}: {error}") from None
    except (UserError, *_DAMAGE, *_ODD_LAYOUT) as error:
        yield Unreadable(WHOLE_FILE, _cause(error))


def _read(path: Path, source: Source) -> Iterator[Found]:
    if suffix_of(path) == ".eval":
        yield from read_archive(path, source.metadata)
    elif suffix_of(path) in TABLES:
        names = [*source.fields.values(), *NAMES["messages"], *NAMES["response"]]
        yield from _transcripts(iter(read_table(path, load(path), Expected(names)).rows), source)
    else:
        with _opened(path) as file:
            yield from _read_json(path, file, source)


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    with path.open("rb") as raw:
        data: Any = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        most = max(limits.ANY_GZIP_MAY_HOLD, limits.MAX_EXPANSION * path.stat().st_size)
        if data is not raw and _holds_more(data, most):
            raise UserError(
                f"it expands past the limit of {limits.MAX_EXPANSION} times its size; unpack it if it is sound"
            )
        yield io.TextIOWrapper(data, encoding_of_stream(data), errors="surrogateescape")


def _holds_more(data: Any, size: int) -> bool:
    """A damaged file's sound records are still read."""
    more = b""
    with suppress(*_DAMAGE):
        data.seek(size)
        more = data.read(1)
    data.seek(0)
    return bool(more)


def _read_json(path: Path, file: TextIO, source: Source) -> Iterator[Found]:
    head = file.read(_HEAD).lstrip("\ufeff").lstrip()
    file.seek(0)
    is_spread = head.partition("\n")[0].strip() in ("[", "{")
    by_line = _ONE_VALUE_A_LINE.match(head) or (suffix_of(path) in (".jsonl", ".ndjson") and not is_spread)
    if not by_line and head.startswith("{") and (found := _wrapped(file, source)):
        return found
    values = line_values(file) if by_line else listed_values(file)
    first = list(islice(values, 2))  # a file that was copied from its tail starts with half of a line
    sound = next((value for _, value in first if not isinstance(value, Unreadable)), None)
    if not _is_record(sound, source) and (reader := session_reader(sound)):
        paths = [path, *subagent_files(path)] if reader is claude_code else [path]
        return _session(reader, paths, chain(first, values), source)
    return _transcripts(_unpacked(chain(first, values), source), source)


def _wrapped(file: TextIO, source: Source) -> Iterator[Found] | None:
    """Return the transcripts of a file that is one object around its records. Its header may come after them."""
    is_record, around, count = partial(_is_record, source=source), dict[str, Any](), 0
    with suppress(*FAULTS):  # the second reading names it
        for _ in wrapped_values(file, is_record, around):
            count += 1
    records = numbered(wrapped_values(file, is_record, {}))
    if is_inspect_header(around):
        return read_json_log(around, records, source.metadata)
    return _transcripts(records, source) if count and not _is_record(around, source) else None


def _is_record(value: Any, source: Source) -> bool:
    return isinstance(value, Mapping) and (is_agent_run(value) or "testIdx" in value or holds_transcript(value, source))


def _unpacked(values: Values, source: Source) -> Values:
    """A line may hold a list of records, or an object around one."""
    for place, value in values:
        members = [] if _is_record(value, source) else value.values() if isinstance(value, dict) else [value]
        lists = [own for own in members if isinstance(own, list) and own and _is_record(own[0], source)]
        inner = [(f"{place}, item {number}", record) for number, record in enumerate(chain(*lists), 1)]
        yield from inner or [(place, value)]


def _session(reader: Reader, paths: list[Path], values: Values, source: Source) -> Iterator[Found]:
    """The files are one record, and have its limits."""
    lines: list[Any] = []
    for path in paths:
        with _opened(path) as file:
            limits.check_size(file.buffer.seek(0, io.SEEK_END))
            file.seek(0)
            for place, value in values if path is paths[0] else line_values(file):
                lines.append(value if isinstance(value, dict | Unreadable) else Unreadable(place, "it is no object"))
                limits.check_messages(len(lines))
    yield from (faults := [line for line in lines if isinstance(line, Unreadable)])
    for transcript in reader([line for line in lines if isinstance(line, dict)], source):
        yield transcript.model_copy(update={"incomplete": "a line of its file cannot be read" if faults else ""})


def _transcripts(records: Values, source: Source) -> Iterator[Found]:
    filters: list[Any] = []  # lm-evaluation-harness logs each sample again for each filter of its answers
    for place, record in records:
        if isinstance(record, dict) and "resps" in record:
            filters = filters or [record.get("filter")]
            if record.get("filter") not in filters:
                continue
        if isinstance(record, Unreadable):
            yield record
            continue
        try:
            for usual in usual_records(record, source.task.removesuffix(".traj")):
                yield from transcripts_of(usual, place, source)
        except (UserError, *_ODD_LAYOUT) as error:
            yield Unreadable(place, _cause(error), is_transcript=not isinstance(error, NoTranscript))


def _within_limits(found: Found) -> Found:
    if isinstance(found, Transcript):
        try:
            limits.check_written(found.turns)
        except UserError as error:
            return Unreadable(found.place, str(error))
    return found


def _named(path: Path, source: Source) -> Source:
    """lm-evaluation-harness puts the task in the file's name, and the model in its folder's."""
    if named := _HARNESS_NAME.match(path.name):
        return replace(source, task=named[1], model=path.resolve().parent.name.replace("__", "/"))
    return replace(source, task=Path(path.name.removesuffix(".gz")).stem)


def _cause(error: Exception) -> str:
    if isinstance(error, (UserError, UnicodeError, *_DAMAGE)):
        return getattr(error, "strerror", None) or str(error)
    return f"it has an unknown layout ({error!r:.80})"
