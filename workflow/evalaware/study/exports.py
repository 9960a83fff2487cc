"""What a study hands over for use elsewhere: each model's direction, and every output."""

from collections.abc import Iterator, Sequence
from typing import Any, TypedDict

import pandas as pd

from evalaware.config.schema import Config
from evalaware.data.reader.labels import given_kinds
from evalaware.steps.capture import capture_prompts
from evalaware.steps.cells import steered_layers
from evalaware.steps.checkpoint import source_of
from evalaware.steps.directions import probe_direction, scale_of, steering_scale
from evalaware.steps.generation import generate
from evalaware.steps.judging import REASONS, judge
from evalaware.steps.subject import Part, Subject
from evalaware.steps.task import Task, computed, reachable
from evalaware.steps.work import Work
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


class ExportSpec(TypedDict):
    about: list[str]  # what the direction records, after its arrays


def exports(config: Config, subjects: Sequence[Subject], parts: Sequence[Part]) -> Iterator[Task[Any]]:
    """Only what these parts have made is exported, so an export adds no model work."""
    made = {task.id: task for task in reachable(part.task for part in parts)}
    for subject in (subject for subject in subjects if probe_direction(subject).id in made):
        own, name = subject.config, subject.model.name
        read = [t for t in made.values() if t.kind is capture_prompts and t.wildcards["model"] == name]
        if (scale := steering_scale(subject)).id in made:
            read = list(scale.inputs["activations"])
        about = [*source_of(subject.model), own.pairs.name, own.pairs.digest, own.steering.scale]
        if read:
            inputs, files = (
                {"probe": [probe_direction(subject)], "activations": read},
                [f"directions/{name}.safetensors"],
            )
            yield subject.task(export_direction, ExportSpec(about=about), inputs, {}, files=files)
    spec, outputs = every_output(config, parts)
    if outputs["generations"]:
        yield Task(export_generations, spec | {"ids": config.labels.ids}, outputs, files=[GENERATIONS.file])


def every_output(config: Config, parts: Sequence[Part]) -> tuple[dict[str, Any], dict[str, list[Task[Any]]]]:
    """Return the spec and the inputs of a step that reads these parts' outputs and the main judge's scores."""
    made = reachable(part.task for part in parts)
    shards = [task for task in made if task.kind is generate]
    main = [config.judge.identity(), config.judge.for_steering().identity()]
    scores = [task for task in made if task.kind is judge and task.spec["judge"] in main]
    labels = [[task.rule, *task.wildcards.values()] for task in shards]
    return {"labels": labels}, {"generations": shards, "judgments": scores}


@computed()
def export_direction(work: Work[ExportSpec]) -> None:
    vectors, about = work.input("probe").array("direction"), work.spec["about"]
    direction = Direction(vectors, scale_of(work, about[-1]), *about)
    write_atomically(work.out.new_file(work.task.files[0]), serialized(direction))


@computed()
def export_generations(work: Work[Any]) -> None:
    path = work.out.new_file(GENERATIONS.file)
    write_csv(pd.DataFrame(columns=list(GENERATIONS.columns)), path)
    for rows in output_shards(work):
        labels = given_kinds(work.spec["ids"], rows["prompt"], rows["text"])
        write_csv(rows.assign(label=labels), path, append=True)


def output_shards(work: Work[Any]) -> Iterator[pd.DataFrame]:
    """Yield a shard at a time, each output beside the main judge's score of the span that verdicts use."""
    judged = {task.inputs["generations"][0].id: task for task in work.task.inputs["judgments"]}
    for shard in work.task.inputs["generations"]:
        rows = work.artifact_of(shard).table("generations").rename(columns={"question": "prompt"})
        if shard.id in judged:
            scores = work.artifact_of(judged[shard.id]).table("judgments").head(len(rows))
            rows = rows.join(scores.reindex(columns=["level", *REASONS]))
        layers = [" ".join(map(str, steered_layers(shard.spec, shard.spec["cells"][0], n))) for n in rows["layer"]]
        yield rows.assign(rule=shard.rule, layers=layers, **shard.wildcards).reindex(columns=list(GENERATIONS.columns))
