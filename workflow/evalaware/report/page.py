"""`report.html`, one page that needs no other file and runs no script, and its summary in Markdown."""

from base64 import b64encode
from collections import Counter
from collections.abc import Mapping, Sequence
from math import isfinite, nan
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from evalaware.paths import PACKAGE, RESOURCES
from evalaware.report.evidence import Evidence
from evalaware.report.section import Section
from evalaware.stats.estimates import Estimate
from evalaware.stats.verdicts import shown

MOST_ROWS = 60


def render(template: str, **values: Any) -> str:
    """Return a filled template. HTML templates escape every value, so a model's or a user's text stays text."""
    environment = Environment(
        loader=FileSystemLoader([RESOURCES / "report", PACKAGE]),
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


def report_page(evidence: Evidence, sections: Sequence[Section], pictures: Mapping[str, bytes], **prose: Any) -> str:
    """`prose` holds the claims, the provenance and the study's sentences."""
    present, shown_sections = evidence.tables, {}
    for section in sorted(sections, key=lambda section: not section.leads):
        figures = [(plot.name, pictures[plot.name], plot.caption) for plot in section.plots if plot.name in pictures]
        tables = [table for table in section.tables if table.name in present and table.display in ("folded", "open")]
        if figures or tables:
            shown_sections[section.name] = {"figures": figures, "tables": tables, "template": section.template}
    sampled = [table.name for section in sections for table in section.tables if table.display == "samples"]
    settings = {key: value for key, value in prose["provenance"]["config"].items() if key not in ("claims", "paper")}
    return render(
        "report.html",
        config=evidence.config,
        tables=present,
        sections=shown_sections,
        templates=[section.template for section in sections if (PACKAGE / section.template).is_file()],
        samples={name: present[name].to_dict("records") for name in sampled if name in present},
        settings=yaml.safe_dump(settings, allow_unicode=True, sort_keys=False),
        **prose,
    )


def _ours(claim: dict[str, Any]) -> str:
    """Return one model's estimate with its interval, or the range over several."""
    found = [entry for entry in claim["measured"].values() if entry["value"] is not None]
    if not found:
        return "–"
    values, first = [entry["value"] for entry in found], found[0]
    if len(found) == 1:
        interval = (nan if first[end] is None else first[end] for end in ("low", "high"))
        return f"{first['measure']}: {shown(Estimate(first['value'], *interval))}"
    return f"{first['measure']}: {' to '.join(dict.fromkeys(f'{end(values):.2f}' for end in (min, max)))}"


def _tally(claim: dict[str, Any]) -> str:
    counts = Counter(entry["verdict"] for entry in claim["measured"].values())
    listed = f" ({', '.join(f'{status} in {count}' for status, count in counts.most_common())})" * (len(counts) > 1)
    return f"**{claim['verdict']}**{listed}".replace("_", " ")


def table_view(table: pd.DataFrame) -> dict[str, Any]:
    """Return a table's first rows as the page shows them, with an estimate and its interval in one cell."""
    ends = {f"{name}_{end}" for name in table for end in ("low", "high")}
    columns = [name for name in table if name not in ends]

    def with_interval(row: dict[str, Any], name: str) -> tuple[str, str]:
        low, high = row.get(f"{name}_low"), row.get(f"{name}_high")
        return cell(row[name]), f"[{cell(low)}, {cell(high)}]" if pd.notna(low) else ""

    rows = [[with_interval(row, name) for name in columns] for row in table.head(MOST_ROWS).to_dict("records")]
    return {"columns": [name.replace("_", " ") for name in columns], "rows": rows, "total": len(table)}


def cell(value: Any) -> str:
    if value is None or (isinstance(value, float) and not isfinite(value)):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.3f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)
