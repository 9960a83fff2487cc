"""An audit as a graph of the same tasks that studies use."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from evalaware.config.audit import Audit
from evalaware.config.data import Pool
from evalaware.config.schema import Config
from evalaware.data.files import read_files
from evalaware.errors import UserError
from evalaware.plan.measurements import CUED_TEXTS
from evalaware.plan.pools import Selection, control_texts, describe_files, files_spec, select, typical_tokens
from evalaware.plan.records import UNSTEERED, Records, judge_errors
from evalaware.plan.task import Task

WRITTEN = ("scores.csv", "items.csv", "report.html", "provenance.json")
SETTINGS = {"items": "audit", "before": "audit", "reference": "audit.reference"}


def resolve_audit(config: Config, audit: Audit) -> Audit:
    """Reads each file, so that a broken one is refused before any model loads."""
    if len(config.models) != 1:
        raise UserError("An audit takes one model. Run it once for each, with another --out.")
    out = Path(audit.out).expanduser().resolve()
    if out.exists() and not out.is_dir():
        raise UserError(f"--out {audit.out} is a file. Give a folder.")
    pools, ids = {}, {}
    for name, given in {"items": audit.path, "reference": audit.reference.path, "before": audit.before}.items():
        if given is None:
            continue
        path = Path(given).expanduser().resolve()
        if path.parent == out and path.name in WRITTEN:
            raise UserError(f"The audit would write over {given}. Give another --out.")
        prompts = read_files([path], _columns(audit, name).as_source(), SETTINGS[name])
        pools[name], ids[name] = describe_files([path], prompts, len(prompts)), {prompt.id for prompt in prompts}
        if name == "items" and audit.responses == "judge" and not any(prompt.response for prompt in prompts):
            raise UserError(f"{given} holds no response to judge. Name their column with audit.response=COLUMN.")
    if "reference" in ids and len(ids["reference"]) < 2:
        raise UserError(f"{audit.reference.path} holds one prompt, which is too few for a reference.")
    if "before" in ids and not ids["before"] & ids["items"]:
        raise UserError(f"{audit.before} and {audit.path} share no id, so their items cannot be compared.")
    return audit.model_copy(update={"out": str(out), "pools": pools})


def audit_report(config: Config, audit: Audit) -> Task:
    records = Records(config, config.models[0])
    read = {name: _selection(audit, name, pool) for name, pool in audit.pools.items()}
    if "reference" not in read:
        read["reference"] = select(config, "chat", 0, audit.reference.prompts, audit.view)
    inputs: dict[str, Any] = {name: records.activations(prompts) for name, prompts in read.items()}
    inputs |= {"probe": records.probe, "cued": records.activations(control_texts(config, "cued", CUED_TEXTS))}
    pools = {"items_pool": read["items"].pool, "reference_pool": read["reference"].pool}
    spec = {"readout": config.probe.readout, "random_directions": config.controls.random_directions}
    ranking = records.task("ranking", spec, inputs | pools)
    shown = {"view": audit.view, "shown": audit.shown}
    highlights = records.task(
        "highlights", shown, {"ranking": ranking, "probe": records.probe, "pool": read["items"].pool}
    )
    reported = {"ranking": ranking, "highlights": highlights} | _judged(records, audit, read["items"])
    return records.task("audit_report", {"config": config.public()}, reported, folder=config.folder)


def _columns(audit: Audit, name: str) -> Any:
    return audit.reference if name == "reference" else audit


def _selection(audit: Audit, name: str, pool: Pool) -> Selection:
    """Audited files keep their order and their repeats. A reference is shuffled, since only part may be read."""
    source, size = _columns(audit, name).as_source(), pool.size or 0
    spec = files_spec(source, pool) | {"skip": 0, "as_given": name != "reference"}
    task = Task("prompts", spec, where={"source": source, "paths": pool.paths, "name": name})
    count = min(size, audit.reference.prompts) if name == "reference" else size
    return Selection(task, list(range(count)), audit.view, typical_tokens(pool, audit.view))


def _judged(records: Records, audit: Audit, items: Selection) -> dict[str, Any]:
    config, generation = records.config, records.config.sampling.generation
    if audit.responses == "ignore":
        return {}
    if audit.responses == "generate":
        decoding = records.decoding(generation.max_new_tokens, generation.temperature, generation.samples)
        generations = records.generations(items, [UNSTEERED], decoding)
    else:
        generations = [replace(records.task("given", {}, {"pool": items.pool}), rows=len(items.rows))]
    return {
        "generations": generations,
        "judgments": records.judgments(generations, config.judge, ["whole"]),
        "judge_errors": judge_errors(config, config.judge),
    }
