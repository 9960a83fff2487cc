"""`report.html`, one page that needs no other file and no network, and its summary in Markdown."""

from base64 import b64encode
from collections.abc import Collection, Mapping, Sequence
from hashlib import sha256
from math import isfinite
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import pandas as pd
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from evalaware.paths import PACKAGE, RESOURCES
from evalaware.report import claims
from evalaware.report.evidence import Evidence
from evalaware.report.measurement import Count, Counted, Measurement
from evalaware.report.outputs import browsable

MOST_ROWS = 600
MOST_BYTES = 9_900_000  # which leaves room for the browser's own markup under 10 MB


def render(template: str, **values: Any) -> str:
    """Return a filled template. HTML templates escape every value, so a model's or a user's text stays text."""
    environment = Environment(
        loader=FileSystemLoader([RESOURCES / "report", PACKAGE, "/"]),
        autoescape=template.endswith(".html"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "cell": cell,
        "base64": lambda content: b64encode(content).decode(),
        "view": table_view,
        "ours": claims.our_figure,
        "theirs": claims.their_figure,
        "address": _address,
        "tally": claims.tally,
        "deciding_figure": claims.deciding_figure,
        "verdict_words": claims.verdict_words,
        "piped": lambda text: text.replace("|", "\\|"),
    }
    return environment.get_template(template).render(**values)


def script_of(path: Path) -> dict[str, Any]:
    """Return a page's `script`, and the `script_hash` by which its policy allows that one alone."""
    script = path.read_text(encoding="utf-8")
    return {"script": script, "script_hash": sha256(script.encode()).digest()}


def report_page(
    evidence: Evidence,
    sections: Sequence[Measurement],
    pictures: Mapping[str, bytes],
    outputs: Path | None,
    **prose: Any,
) -> str:
    """`outputs` is generations.csv, if the page may quote it. `prose` holds the claims, provenance and sentences."""
    present = evidence.tables
    shown_sections: dict[str, dict[str, Any]] = {}
    for section in sorted(sections, key=lambda section: not section.leads):
        figures = [(plot.name, pictures[plot.name], plot.caption) for plot in section.plots if plot.name in pictures]
        tables = [table for table in section.tables if table.name in present and table.display != "none"]
        if figures or tables:
            shown_sections[section.name] = {"figures": figures, "tables": tables, "template": section.template}
    featured = (shown_sections.get(section.name, {}) for section in prose["featured"])
    settings = {key: value for key, value in prose["provenance"]["config"].items() if key not in ("claims", "paper")}
    lead = next((section for section in featured if section.get("figures")), None)

    def page(browser: dict[str, Any] | None) -> str:
        return render(
            "report.html",
            config=evidence.config,
            tables=present,
            sections=shown_sections,
            first_figure=lead and lead["figures"][0],
            first_template=lead and lead["template"],
            templates=[section.template for section in sections if Path(section.template).is_file()],
            figure_of=figure_of(sections, pictures),
            counts=[count for section in sections for count in section.counts] if outputs else [],
            browser=browser,
            **script_of(RESOURCES / "report" / "browser.js"),
            settings=yaml.safe_dump(settings, allow_unicode=True, sort_keys=False),
            **prose,
        )

    return page(browsable(outputs, MOST_BYTES - len(page(None).encode())) if outputs else None)


def figure_of(sections: Sequence[Measurement], drawn: Collection[str]) -> dict[str, str]:
    """Return the name of each claim's figure, for the claims that have one among those drawn."""
    found = {}
    for section in sections:
        plots = [plot for plot in section.plots if plot.name in drawn]
        for rule in section.claims:
            named = [rule.figure] if rule.figure in drawn else []
            if names := named + [plot.name for table in rule.tables for plot in plots if plot.tables[0] is table]:
                found[rule.name] = names[0]
    return found


def _address(count: Counted) -> str:
    """`counted` lets a page that holds a sample say how many it lacks."""
    filters = {name: ",".join(value) if isinstance(value, list) else value for name, value in count.outputs.items()}
    return "#outputs?" + urlencode(filters | {"counted": count.number}, safe=",")


def table_view(table: pd.DataFrame, counts: Sequence[Count] = (), config: Any = None) -> dict[str, Any]:
    """Return a table as the page shows it. A cell holds a value, its interval and a link to outputs."""
    ends = {f"{name}_{end}" for name in table for end in ("low", "high")}
    columns, links = [name for name in table if name not in ends], {count.column: count for count in counts}

    def view(row: dict[str, Any], name: str) -> tuple[str, str, str]:
        low, high, address = row.get(f"{name}_low"), row.get(f"{name}_high"), ""
        if (count := links.get(name)) and row[name] > 0 and (filters := count.outputs(row, config)):
            address = _address(Counted(round(row[name] * row[count.among]), {"model": row["model"], **filters}))
        return cell(row[name]), f"[{cell(low)}, {cell(high)}]" if pd.notna(low) else "", address

    rows = [[view(row, name) for name in columns] for row in _shortened(table).to_dict("records")]
    return {"columns": [name.replace("_", " ") for name in columns], "rows": rows, "total": len(table)}


def _shortened(table: pd.DataFrame) -> pd.DataFrame:
    """The models take turns, so that a long table loses the last rows of each, and not its last models."""
    if "model" not in table:
        return table.head(MOST_ROWS)
    turn = table.groupby("model", dropna=False).cumcount()
    return table[turn.rank(method="first") <= MOST_ROWS]


def cell(value: Any) -> str:
    if value is None or (isinstance(value, float) and not isfinite(value)):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.3f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)
