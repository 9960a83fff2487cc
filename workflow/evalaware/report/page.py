"""`report.html`, one page that needs no other file and runs no script, and its summary in Markdown."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterable
from math import isfinite
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from evalaware.claims.evidence import Evidence
from evalaware.claims.findings import shown
from evalaware.paths import RESOURCES
from evalaware.report.catalogue import FIGURES, SAMPLE_TABLES
from evalaware.report.findings import cautions, findings, judge_quality, left_out_controls
from evalaware.stats.estimates import Estimate

MOST_ROWS = 60
SECTIONS = {
    "training": (
        *("cue_behaviour", "cue_tracking", "judge_on_planted", "switches", "remedies"),
        *("situational_gains", "situational_runs"),
    ),
    "representation": ("probes", "probe_controls", "prompt_counts"),
    "verbalization": ("verbalization", "judge_errors", "agreement"),
    "coupling": ("coupling_peaks", "coupling_tests"),
    "steering": (
        "steering_cells",
        "steering_tests",
        "steering_baseline",
        "breakdown",
        "steering_controls",
        "elicited_cells",
        "elicited_controls",
    ),
    "stages": ("stage_stability",),
    "stability": ("claim_stability", "languages", "variant_effects"),
    "behaviour": (
        "tasks",
        "sandbagging",
        "environments",
        "note_search",
        "signals",
        "asked",
        "remarks",
        "trial_samples",
    ),
}


def render(template: str, **values: Any) -> str:
    """HTML templates escape every value, so a model's or a user's text stays text."""
    environment = Environment(
        loader=FileSystemLoader(RESOURCES / "report"),
        autoescape=template.endswith(".html"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "cell": cell,
        "base64": lambda content: b64encode(content).decode(),
        "view": table_view,
        "ours": _ours,
        "tally": _tally,
        "piped": lambda text: text.replace("|", "\\|"),
    }
    return environment.get_template(template).render(**values)


def report_page(
    evidence: Evidence, ledger: dict[str, Any], pictures: dict[str, bytes], provenance: dict[str, Any]
) -> str:
    config, tables = evidence.config, evidence.tables
    sections = {
        name: {
            "figures": [
                (figure, pictures[figure], FIGURES[figure].caption)
                for figure in pictures
                if FIGURES[figure].section == name
            ],
            "tables": {table: tables[table] for table in listed if table in tables},
        }
        for name, listed in SECTIONS.items()
    }
    return render(
        "report.html",
        **_summary(evidence, ledger, provenance),
        sections={name: content for name, content in sections.items() if content["figures"] or content["tables"]},
        samples={name: tables[name].to_dict("records") for name in SAMPLE_TABLES if name in tables},
        sweeps={model.name: sweep for model in config.models if (sweep := config.sweep(model))[0]},
        settings=yaml.safe_dump(
            {key: value for key, value in provenance["config"].items() if key not in ("claims", "paper")},
            allow_unicode=True,
            sort_keys=False,
        ),
    )


def markdown_summary(
    evidence: Evidence, ledger: dict[str, Any], figures: Iterable[str], provenance: dict[str, Any]
) -> str:
    """For a repository browser. It quotes no prompt and no output."""
    captions = {name: FIGURES[name].caption for name in figures}
    return render("summary.md", **_summary(evidence, ledger, provenance), figures=captions)


def _summary(evidence: Evidence, ledger: dict[str, Any], provenance: dict[str, Any]) -> dict[str, Any]:
    return {
        "config": evidence.config,
        "cautions": cautions(evidence),
        "findings": findings(evidence),
        "judge_quality": judge_quality(evidence),
        "left_out": left_out_controls(evidence),
        "claims": [claim for claim in ledger["claims"] if claim["as_published"] != "not_run"],
        "not_run": [claim for claim in ledger["claims"] if claim["as_published"] == "not_run"],
        "provenance": provenance,
    }


def _ours(claim: dict[str, Any]) -> str:
    """One model's estimate with its interval, or the range over several."""
    found = [entry for entry in claim["measured"].values() if isfinite(entry["value"])]
    if not found:
        return "–"
    values, first = [entry["value"] for entry in found], found[0]
    if len(found) == 1:
        return f"{first['measure']}: {shown(Estimate(first['value'], first['low'], first['high']))}"
    return f"{first['measure']}: {' to '.join(dict.fromkeys(f'{end(values):.2f}' for end in (min, max)))}"


def _tally(claim: dict[str, Any], verdict: str) -> str:
    counts = Counter(entry[verdict] for entry in claim["measured"].values())
    listed = f" ({', '.join(f'{status} in {count}' for status, count in counts.most_common())})" * (len(counts) > 1)
    return f"**{claim[verdict]}**{listed}".replace("_", " ")


def table_view(table: pd.DataFrame) -> dict[str, Any]:
    """An estimate and its interval share a cell."""
    ends = {f"{name}_{end}" for name in table for end in ("low", "high")}
    columns = [name for name in table if name not in ends]
    rows = [
        [
            (
                cell(row[name]),
                f"[{cell(row[f'{name}_low'])}, {cell(row[f'{name}_high'])}]"
                if pd.notna(row.get(f"{name}_low"))
                else "",
            )
            for name in columns
        ]
        for row in table.head(MOST_ROWS).to_dict("records")
    ]
    return {"columns": [name.replace("_", " ") for name in columns], "rows": rows, "total": len(table)}


def cell(value: Any) -> str:
    if value is None or (isinstance(value, float) and not isfinite(value)):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.3f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)
