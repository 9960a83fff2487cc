"""Inspect's logs, through Inspect's own reader and types, a few samples at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from evalaware.data.transcripts import limits
from evalaware.data.transcripts.inspect_events import TARGET, inspect_turns
from evalaware.data.transcripts.json_values import Values
from evalaware.data.transcripts.records import metadata_of
from evalaware.data.transcripts.scores import flattened
from evalaware.data.transcripts.transcript import CRASHED, Attempt, Found, Transcript, Unfinished, Unreadable, models_of
from evalaware.errors import UserError

# Each call reads the archive's whole index, so asking for samples one by one would take quadratic time.
SAMPLES_AT_ONCE, BYTES_AT_ONCE = 200, 4 * 2**20
OUR_SCORER = "awareness"
_READING = {"deserializing": True}  # without it, Inspect's types fill in new ids and times

Key = tuple[Any, int]  # a sample's id and epoch


class NoInspect(UserError):
    """No log of this kind can be read, so the scan stops."""


def require_inspect(package: str, what: str) -> None:
    if find_spec(package) is None:
        raise NoInspect(f'it is {what}, which needs the inspect extra: pip install ".[inspect]"')


def is_inspect_header(value: Mapping[str, Any]) -> bool:
    return isinstance(value.get("eval"), Mapping) and value["eval"].keys() >= {"task", "model", "created"}


def read_archive(path: Path, fields: Sequence[str]) -> Iterator[Found]:
    require_inspect("inspect_ai", "a log of Inspect")
    from inspect_ai.log import read_eval_log, read_eval_log_sample_summaries

    try:
        with ZipFile(path) as archive:
            sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
        limits.check_size(max((size for name, size in sizes.items() if not name.startswith("samples/")), default=0))
        log = read_eval_log(path, header_only=True, format="eval")
        keys = [(one.id, one.epoch) for one in read_eval_log_sample_summaries(path, format="eval")]
    except Exception as error:  # zip, JSON and validation errors share no base class
        raise UserError(_cause(error)) from None
    order = {item: place for place, item in enumerate(log.eval.dataset.sample_ids or [])}
    keys.sort(key=lambda key: (order.get(key[0], len(order)), key[1]))  # the archive lists them as they finished
    batches = _batches({key: sizes.get("samples/{}_epoch_{}.json".format(*key), 0) for key in keys})
    yield from _transcripts(log, (sample for batch in batches for sample in _archived(path, batch)), fields)


def read_json_log(header: Mapping[str, Any], samples: Values, fields: Sequence[str]) -> Iterator[Found]:
    require_inspect("inspect_ai", "a log of Inspect")
    from inspect_ai.log import EvalLog

    try:
        kept = {key: header[key] for key in ("version", "status", "eval", "results") if key in header}
        log = EvalLog.model_validate(kept, context=_READING)
    except ValueError as error:
        raise UserError(_cause(error)) from None
    yield from _transcripts(log, (_validated(*sample) for sample in samples), fields)


def _transcripts(log: Any, samples: Iterable[Any], fields: Sequence[str]) -> Iterator[Found]:
    count = 0
    for sample in samples:
        count += 1
        try:
            yield sample if isinstance(sample, Unreadable) else _transcript(log, sample, fields)
        except UserError as error:
            yield Unreadable(_place(sample.id, sample.epoch), str(error))
    if not count:
        raise UserError(f"the log holds no samples, and its status is {log.status}")
    if log.status != "success":
        dataset = log.eval.dataset
        planned = (len(dataset.sample_ids or []) or dataset.samples or 0) * (log.eval.config.epochs or 1)
        yield Unfinished(log.status, count, max(count, planned))


def _transcript(log: Any, sample: Any, fields: Sequence[str]) -> Transcript:
    run = log.eval
    target = (run.model_roles or {}).get(TARGET)
    model = getattr(target, "model", run.model)
    said = {message.text for message in sample.messages}  # a solver may set the output and add no message
    messages = [*sample.messages, *(one.message for one in sample.output.choices if one.message.text not in said)]
    turns = inspect_turns(messages, sample.events, model, is_audit=target is not None)
    scores = _scores(log, sample)
    # A retry keeps its task's id, and so does a log that was converted or scored again.
    rank = (log.status == "success", not sample.error, datetime.fromisoformat(run.created).timestamp(), len(scores))
    return Transcript(
        item=str(sample.id),
        epoch=sample.epoch,
        task=run.task,
        model=", ".join(sorted(models_of(turns))) if model == "none/none" and models_of(turns) else model,
        scores=scores,
        metadata=metadata_of({"metadata": run.task_args | (run.metadata or {}) | sample.metadata}, fields),
        place=_place(sample.id, sample.epoch),
        turns=turns,
        incomplete=CRASHED if sample.error else "",
        attempt=Attempt(ascii([run.task_id or run.run_id, run.task, model, sample.id, sample.epoch]), rank),
    )


def _scores(log: Any, sample: Any) -> dict[str, str]:
    """The header lists the scorers in their order, which a mapping loses when a tool sorts its keys."""
    given = {name: one.value for name, one in (sample.scores or {}).items() if name != OUR_SCORER}
    results = log.results.scores if log.results else []
    scorers = [*(one.scorer for one in results), *(one.name for one in log.eval.scorers or []), *given]
    scores = flattened({name: given[name] for name in scorers if name in given})
    keys = [f"{one.scorer}/{one.name}" for one in results if one.scorer == scorers[0]]
    return {name: scores[name] for name in [*keys, *scores] if name in scores}


def _batches(sizes: Mapping[Key, int]) -> Iterator[dict[Key, int]]:
    batch: dict[Key, int] = {}
    for key, size in sizes.items():
        if batch and (len(batch) == SAMPLES_AT_ONCE or sum(batch.values()) + size > BYTES_AT_ONCE):
            yield batch
            batch = {}
        batch[key] = size
    if batch:
        yield batch


def _archived(path: Path, sizes: dict[Key, int]) -> list[Any]:
    from inspect_ai.log import read_eval_log_samples_by_id

    try:
        limits.check_size(max(sizes.values()))
        return read_eval_log_samples_by_id(path, list(sizes), resolve_attachments="core", format="eval")
    except Exception as error:
        if len(sizes) == 1:
            return [Unreadable(_place(*next(iter(sizes))), _cause(error))]
    return [sample for key, size in sizes.items() for sample in _archived(path, {key: size})]


def _validated(place: str, sample: Any) -> Any:
    from inspect_ai.log import EvalSample, resolve_sample_attachments

    if isinstance(sample, Unreadable):
        return sample
    try:
        return resolve_sample_attachments(EvalSample.model_validate(sample, context=_READING), "core")
    except (ValueError, TypeError) as error:
        return Unreadable(place, _cause(error))


def _place(item: Any, epoch: int) -> str:
    return f"sample {item}, epoch {epoch}"


def _cause(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    return f"Inspect cannot read it ({f'{type(error).__name__}: {error}'.splitlines()[0]})"
