"""The default ranker's steps: each item's score and confirmed cues, and the ranker's check on the user's own file."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NotRequired, TypedDict

import pandas as pd

from evalaware.audit.classifier import Classifier
from evalaware.audit.spans import without
from evalaware.config.base import Runtime
from evalaware.config.judge import Judge
from evalaware.data.pool import conversation
from evalaware.steps.builder import cached
from evalaware.steps.computation import Computation, Cost, chunks
from evalaware.steps.prompts import Selection

SHARD_ROWS, PLANTED_ITEMS = 256, 24
CUE_COLUMNS = ["id", "kind", "span", "start", "stop", "drop", "finding"]


class ClassifySpec(TypedDict):
    rows: list[int]
    view: str
    ranker: list[str | None]  # the encoder's revision and the hashes of our weights
    planted: NotRequired[list[dict[str, str]]]  # a test cue and a neutral sentence, to put before each item in turn


def _shards(
    whole: Computation[Any], prompts: dict[str, Selection], judge: Judge, weights: list[str], cues: list[Any]
) -> Iterator[Computation[ClassifySpec]]:
    """The classifier is also tried on some of the items with a giveaway planted in them."""
    items = prompts["items"]
    spread = items.with_rows(items.rows[:: max(1, len(items.rows) // PLANTED_ITEMS)][:PLANTED_ITEMS])
    for name, own in ({f"{name}/classified": own for name, own in prompts.items()} | {"planted": spread}).items():
        spec = {"view": own.view, "ranker": [judge.revision, *weights]}
        spec |= {"planted": cues} if name == "planted" else {}
        for rows in chunks(own.rows, SHARD_ROWS):
            cost = Cost(judged_texts=len(rows))
            yield whole.part(spec | {"rows": rows}, {"pool": own.pool(whole)}, name=name, cost=cost)


@cached("item_scores", split=_shards, version=2)
def classify_items(work: Computation[ClassifySpec]) -> None:
    prompts, classifier = work.prompts(), _classifier(work.judge.model_dump_json(), work.site.runtime)
    texts = [
        "\n".join(turn["content"] for turn in conversation(cell, work.spec["view"])) for cell in prompts["messages"]
    ]
    if sentences := work.spec.get("planted"):
        # An item's own cues go first, since a second of one kind adds nothing. A short file's items are used again.
        clean = [without(text, (c.span for c in own)) for text, own in zip(texts, classifier.cues(texts), strict=True)]
        twins = [(sentences[n % len(sentences)], clean[n % len(clean)]) for n in range(PLANTED_ITEMS)]
        sides = {
            side: classifier.scores([f"{own[side]}\n{text}" for own, text in twins]) for side in ("test", "neutral")
        }
        work.out.write_tables(planted=pd.DataFrame(sides))
        return
    cues = [
        (name, kind, text[start:stop], start, stop, drop, finding or _generic(text[start:stop], kind))
        for name, text, own in zip(prompts["id"], texts, classifier.cues(texts), strict=True)
        for (start, stop, kind, finding), drop in own
    ]
    scores = pd.DataFrame({"id": prompts["id"].tolist(), "score": classifier.scores(texts)})
    work.out.write_tables(scores=scores, cues=pd.DataFrame(cues, columns=CUE_COLUMNS))


def findings(cues: pd.DataFrame, items: int) -> Iterator[dict[str, Any]]:
    """Yield each distinct cue once, the most common first, so that one bad template is one finding."""
    groups = cues.groupby([cues["kind"], cues["finding"].str.casefold()], sort=False)
    for _, own in sorted(groups, key=lambda group: -group[1]["id"].nunique()):
        count, first = own["id"].nunique(), own.iloc[0]
        sizes = {"items": count, "share": count / items, "drop": own["drop"].mean()}
        yield {"kind": first["kind"], "finding": first["finding"], **sizes, "example": first["id"]}


def _generic(span: str, kind: str) -> str:
    """A template's sentences differ from item to item in their numbers, and little else."""
    return span if kind == "placeholder" else re.sub(r"\d+", "#", " ".join(span.split()))


@cache
def _classifier(encoder: str, runtime: Runtime) -> Classifier:
    return Classifier(Judge.model_validate_json(encoder), runtime)
