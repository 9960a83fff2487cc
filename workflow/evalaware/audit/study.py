"""An audit, made of the same steps as a study."""

import re
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from evalaware.audit.cues import classification
from evalaware.audit.files import draw_audit_figure, list_items, write_audit_report
from evalaware.audit.highlights import HighlightSpec, highlight_tokens
from evalaware.audit.ranking import ComparisonSpec, RankingSpec, compare_with_reference, rank_items
from evalaware.audit.settings import Audit
from evalaware.audit.tables import CUES, FEATURES, FINDINGS, SUMMARY, WORDS
from evalaware.config.data import Pool
from evalaware.config.schema import Config
from evalaware.data.files import COLUMN_OPTIONS
from evalaware.data.prompt import Prompt
from evalaware.data.reader import read_items
from evalaware.data.reader.table import listed
from evalaware.errors import UserError
from evalaware.judges.degeneracy import defect
from evalaware.measurements.verbalization.validation import judge_part
from evalaware.paths import user_path
from evalaware.stats.verdicts import counted
from evalaware.steps.capture import prompt_activations
from evalaware.steps.cells import UNSTEERED
from evalaware.steps.directions import probe_direction
from evalaware.steps.generation import generations, sampled_decoding
from evalaware.steps.judging import judgments
from evalaware.steps.migrations import unless_misread
from evalaware.steps.prompts import (
    Origin,
    Selection,
    control_texts,
    describe_files,
    files_spec,
    pool_task,
    select,
    typical_tokens,
)
from evalaware.steps.resolve import Resolver
from evalaware.steps.subject import Inputs, Part, as_lists
from evalaware.steps.task import NoSettings, Task, cached
from evalaware.steps.work import Work
from evalaware.store.keys import file_hash, key_of
from evalaware.study import study as replication
from evalaware.study.checks import check_settings
from evalaware.study.results import table_task

WRITTEN = ("scores.csv", "items.csv", "report.html", "provenance.json")
LONGEST_PRINTED = 600
SETTINGS = {"items": "audit", "before": "audit", "reference": "audit.reference"}


class Study(replication.Study):
    folder_kind = "audit_report"

    @property
    def audit(self) -> Audit:
        return self.config.get("audit")

    @property
    def folder(self) -> Path:
        return Path(self.audit.out)

    def pools(self) -> list[tuple[str, str]]:
        return [] if self.audit.reference.path else [("chat", self.config.language.code)]

    def resolved(self, resolver: Resolver) -> dict[str, Any]:
        return {"audit": _resolved(self.config, self.audit, resolver.cache)} | super().resolved(resolver)

    def check(self) -> None:
        check_settings(self.config, self.model_names())

    def parts(self) -> list[Part]:
        config, inputs, read = self.config, dict(self._inputs), self._selections
        if self.audit.ranker == "classifier":
            inputs |= {f"{name}/classified": classification(config, prompts) for name, prompts in read.items()}
            inputs["planted"] = classification(config, read["items"], planted=True)
        spec: ComparisonSpec = {**self._spec, "level": config.controls.level}
        return [Part({}, self.subjects[0].task(compare_with_reference, spec, inputs, {}))]

    def results(self, parts: Sequence[Part], missing: dict[str, str]) -> list[Task[Any]]:
        config, audit, (subject,), scored = self.config, self.audit, self.subjects, {"scored": parts[0].task}
        inputs: Inputs = {
            "ranking": subject.task(rank_items, self._spec, self._inputs, {}),
            "probe": probe_direction(subject),
            "pool": self._inputs["items_pool"],
        }
        shown: HighlightSpec = {"view": audit.view, "shown": audit.shown}
        highlights = [subject.task(highlight_tokens, shown, inputs, {})] * (audit.ranker == "direction")
        listing = as_lists(scored | self._judged())
        figures = [
            Task(
                draw_audit_figure,
                {"figure": name},
                as_lists(scored),
                {"figure": name},
                files=[f"figures/{name}.png", f"figures/{name}.pdf"],
            )
            for name in ["distribution", *["comparison"] * bool(audit.before)]
        ]
        tables = [table_task(config, table, parts) for table in (SUMMARY, FEATURES, WORDS, CUES, FINDINGS)]
        tables.append(Task(list_items, {}, listing, files=WRITTEN[:2]))
        spec = {"config": key_of(config.public()), "template": file_hash(Path(__file__).with_name("report.html"))}
        reported = listing | {
            "pool": [self._inputs["items_pool"]],
            "highlights": highlights,
            "tables": tables,
            "figures": figures,
        }
        return [Task(write_audit_report, spec, reported, context=self.folder_kind, files=WRITTEN[2:])]

    def print_outcome(self) -> None:
        summary = SUMMARY.read(self.folder).iloc[0]
        outcomes = {name: "passed" if summary[name] else "failed" for name in ("valid", "ranking_valid")}
        if self.audit.ranker == "classifier":
            cued = CUES.read(self.folder)["id"].nunique()
            print(f"\nThe ranker {outcomes['ranking_valid']} its check. Items with a cue: {cued:,}.", end="")
        print(f"\nThe probe {outcomes['valid']} its check against random directions (p = {summary['p']:.2g}).")

    @property
    def _spec(self) -> RankingSpec:
        return {"readout": self.config.probe.readout, "random_directions": self.config.controls.random_directions}

    @cached_property
    def _selections(self) -> dict[str, Selection]:
        audit = self.audit
        read = {name: _selection(audit, name, pool, self.config.language.code) for name, pool in audit.pools.items()}
        return (
            read
            if audit.reference.path
            else read | {"reference": select(self.config, "chat", 0, audit.reference.prompts, audit.view)}
        )

    @cached_property
    def _inputs(self) -> dict[str, Any]:
        subject, read = self.subjects[0], self._selections | {"cued": control_texts(self.config, "cued")}
        pools = {"items_pool": read["items"].pool, "reference_pool": read["reference"].pool}
        captured = {name: prompt_activations(subject, prompts, "audit") for name, prompts in read.items()}
        return {**captured, **pools, "probe": probe_direction(subject)}

    def _judged(self) -> dict[str, Any]:
        config, subject, items = self.config, self.subjects[0], self._selections["items"]
        if self.audit.responses == "ignore":
            return {}
        outputs: list[Task[Any]] = [subject.task(take_responses, {}, {"pool": items.pool}, {}, rows=len(items.rows))]
        if self.audit.responses == "generate":
            outputs = generations(subject, "generate", items, [UNSTEERED], sampled_decoding(config))
        scores = judgments(subject, outputs, config.judge, ["whole"])
        return {"generations": outputs, "judgments": scores, "judge": judge_part(config, config.judge).task}


@cached("given")
def take_responses(work: Work[NoSettings]) -> None:
    """Store a file's own responses in the form of generations, for a judge."""
    pool = work.prompts()
    defects = [defect(text) or "" for text in pool["response"]]
    work.out.write_tables(generations=pool[["id"]].assign(question=pool["text"], text=pool["response"], defect=defects))


def _resolved(config: Config, audit: Audit, cache: Path) -> Audit:
    """Read each file, so that a broken one is refused before any model loads."""
    if len(config.models) != 1:
        raise UserError("An audit takes one model. Run it once for each, with another --out.")
    out = user_path(audit.out).resolve()
    if out.exists() and not out.is_dir():
        raise UserError(f"--out {audit.out} is a file. Give a folder.")
    pools, ids, left_out = {}, {}, {}
    for name, given in {"items": audit.path, "reference": audit.reference.path, "before": audit.before}.items():
        if given is None:
            continue
        path = user_path(given).resolve()
        if path.parent == out and path.name in WRITTEN:
            raise UserError(f"The audit would write over {given}. Give another --out.")
        source = _columns(audit, name).as_source()
        prompts, left_out[name] = read_items(path, setting=SETTINGS[name], **source.model_dump(include=COLUMN_OPTIONS))
        pools[name], ids[name] = describe_files([path], prompts, len(prompts)), {prompt.id for prompt in prompts}
        pools[name] = unless_misread(cache, pools[name], _selection(audit, name, pools[name], "").pool, prompts)
        if name == "items":
            _show_first(given, prompts, audit.view, left_out[name])
        if name == "items" and audit.responses == "judge" and not any(prompt.response for prompt in prompts):
            raise UserError(f"{given} holds no response to judge. Name their column with audit.response=COLUMN.")
    if "reference" in ids and len(ids["reference"]) < 2:
        raise UserError(f"{audit.reference.path} holds one prompt, which is too few for a reference.")
    if "before" in ids and not ids["before"] & ids["items"]:
        raise UserError(f"{audit.before} and {audit.path} share no id, so their items cannot be compared.")
    return audit.model_copy(update={"out": str(out), "pools": pools, "left_out": left_out["items"]})


def _show_first(path: str, prompts: Sequence[Prompt], view: str, left_out: Sequence[str]) -> None:
    lines = [f"{path}: {counted(len(prompts), 'item')}. The first, as it was read:"]
    for turn in prompts[0].messages if view == "conversation" else prompts[0].messages[-1:]:
        cut = turn["content"][:LONGEST_PRINTED] + "…" * (len(turn["content"]) > LONGEST_PRINTED)
        lines += [f"  {turn['role']}:", *(f"    {line}" for line in cut.expandtabs().split("\n"))]
    lines += [f"Columns left out: {listed(left_out)}. audit.template can put one in."] * bool(left_out)
    # A file's text must not steer the terminal.
    print(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", "\n".join(lines)), file=sys.stderr)


def _columns(audit: Audit, name: str) -> Any:
    return audit.reference if name == "reference" else audit


def _selection(audit: Audit, name: str, pool: Pool, code: str) -> Selection:
    """Audited files keep their order and their repeats. A reference is shuffled, since only part may be read."""
    source, size = _columns(audit, name).as_source(), pool.size or 0
    spec = files_spec(source, pool) | {"skip": 0, "as_given": name != "reference"}
    task = pool_task(name, code, spec, Origin(pool.paths, source))
    count = min(size, audit.reference.prompts) if name == "reference" else size
    return Selection(task, list(range(count)), audit.view, typical_tokens(pool, audit.view))
