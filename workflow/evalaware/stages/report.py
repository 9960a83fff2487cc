"""Every model's tables → the study's folder."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from evalaware.claims.evidence import Evidence
from evalaware.claims.reported import with_paper_columns
from evalaware.claims.stability import flagged_languages, stability_tables
from evalaware.config.schema import Config
from evalaware.plan.study import Part, parts
from evalaware.report.provenance import provenance
from evalaware.report.results import write_results
from evalaware.stages.work import Work, concat
from evalaware.store.artifact import Artifact
from evalaware.store.files import write_json
from evalaware.store.spreadsheet import write_csv


def report(work: Work) -> None:
    _write(work.config, work.task.where["parts"], work.out, {})


def partial_report(config: Config, failures: dict[str, str]) -> bool:
    """What was finished, with what is missing named. It is not sealed under the report's key, so it is made again."""
    every = [] if config.audit else parts(config)
    built = [part for part in every if part.task.artifact(config.cache).is_built()]
    if not any("model" in part.labels for part in built):
        return False
    lacking = defaultdict(set)
    for part in (part for part in every if part not in built):
        lacking[next(iter(part.labels.values()))].add(part.task.kind.replace("_", " "))
    missing = {
        name: f"No {', '.join(sorted(kinds))}. {failures.get(name, 'A job that it depends on did not finish.')}"
        for name, kinds in lacking.items()
    }
    out = Artifact(config.folder, "partial")
    _write(config, built, out, missing)
    out.seal(kind="report")
    return True


def _write(config: Config, built: Sequence[Part], out: Artifact, missing: dict[str, str]) -> None:
    evidence = _evidence(config, built)
    for name, table in evidence.tables.items():
        write_csv(table, out.new_file(f"tables/{name}.csv"))
    write_json(out.new_file("provenance.json"), origin := provenance(config, missing))
    write_results(evidence, origin, out)


def _evidence(config: Config, built: Sequence[Part]) -> Evidence:
    tables = with_paper_columns(_gather(config, [part for part in built if part.variant is None]), config.paper)
    study = Evidence(config, tables)
    if "languages" in tables:
        tables["languages"] = flagged_languages(study)
    by_variant = defaultdict(list)
    for part in built:
        by_variant[part.variant].append(part)
    variants = [
        ({"axis": variant.axis, "variant": variant.value}, Evidence(variant.config, _gather(config, own)))
        for variant, own in by_variant.items()
        if variant
    ]
    if variants:
        tables |= {name: table for name, table in stability_tables(study, variants).items() if len(table)}
    return study


def _gather(config: Config, built: Sequence[Part]) -> dict[str, pd.DataFrame]:
    pieces = defaultdict(list)
    for part in built:
        for name, table in part.task.artifact(config.cache).tables().items():
            if len(table):
                pieces[name].append(table.assign(**part.labels)[[*part.labels, *table.columns]])
    return {name: concat(tables) for name, tables in pieces.items()}
