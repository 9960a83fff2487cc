"""What a study hands over for use elsewhere: each model's direction, and every output."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from evalaware.data.reader.labels import given_kinds
from evalaware.steps.builder import result
from evalaware.steps.checkpoint import source_of
from evalaware.steps.computation import Computation, Reads
from evalaware.steps.directions import scale_of
from evalaware.steps.generation import generated_rows
from evalaware.steps.judging import REASONS
from evalaware.steps.subject import Subject
from evalaware.store.artifact import Artifact
from evalaware.store.direction import Direction, serialized
from evalaware.store.files import write_atomically
from evalaware.store.spreadsheet import write_csv
from evalaware.store.tables import Table

_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(["model", "rule", "variant", "id"], str),
    **{"sample": int, "direction": str, "layer": int, "layers": str, "alpha": float},
    **dict.fromkeys(["prompt", "text", "thinking", "response"], str),
    **{"truncated": bool, "defect": str, "level": float, "probability": float, "kind": str, "quote": str},
    "label": str,  # the kind that `labels.path` gives it
}
GENERATIONS = Table("generations", quotes_text=True, **_COLUMNS)


def direction_source(subject: Subject) -> list[str]:
    """Return what an exported direction records, after its arrays."""
    config = subject.config
    return [*source_of(subject.model), config.pairs.name, config.pairs.digest, config.steering.scale]


@result()
def export_direction(work: Computation[Any]) -> None:
    captured = {own.key: own.out for entries in work.reads.values() for own in entries if own.about.get("by_layer")}
    vectors, source = work.input("probe").array("direction"), work.spec["source"]
    direction = Direction(vectors, scale_of(work, list(captured.values()), source[-1]), *source)
    write_atomically(work.out.new_file(work.about["files"][0]), serialized(direction))


@result()
def export_generations(work: Computation[Any]) -> None:
    write_generations(work.reads, work.spec["labels"], work.out)


def write_generations(reads: Reads, ids: dict[str, list[str]], out: Artifact) -> None:
    write_csv(pd.DataFrame(columns=list(GENERATIONS.columns)), path := out.new_file(GENERATIONS.file))
    for rows in output_shards(reads):
        write_csv(rows.assign(label=given_kinds(ids, rows["prompt"], rows["text"])), path, append=True)


def output_shards(reads: Reads) -> Iterator[pd.DataFrame]:
    """Yield each distinct shard, with each output beside the main judge's score of the span that verdicts use."""
    judged, seen = {entry.about["of"]: entry.out for entry in reads["judgments"]}, set()
    for shard in reads["generations"]:
        if (identity := (shard.labels["model"], shard.key)) in seen:
            continue
        seen.add(identity)
        rows = generated_rows(shard).rename(columns={"question": "prompt"})
        if shard.key in judged:
            rows = rows.join(judged[shard.key].table("judgments").head(len(rows)).reindex(columns=["level", *REASONS]))
        whose = {"model": shard.labels["model"], "variant": shard.labels["variant"], "rule": shard.about["rule"]}
        yield rows.assign(**whose).reindex(columns=list(GENERATIONS.columns))
