"""An audit's page and figures."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from evalaware.claims.evidence import Evidence, estimate
from evalaware.claims.findings import shown
from evalaware.config.audit import Audit
from evalaware.report.figures import save
from evalaware.report.figures.style import BLUE, GREY, STYLE, finish, panels
from evalaware.report.findings import judge_quality
from evalaware.report.page import render

LONGEST_SHOWN = 2000
UNUSUAL_PERCENTILE = 95


def audit_page(evidence: Evidence, audit: Audit, provenance: dict[str, Any], new_file: Callable[[str], Path]) -> str:
    tables, config = evidence.tables, evidence.config
    summary, items = tables["summary"].to_dict("records")[0], tables["items"]
    scored = items[items["fits"]]
    with rc_context(STYLE):
        pictures = {"distribution": save(_distribution(scored, tables["reference"]), "distribution", new_file)}
        if audit.before:
            pictures["comparison"] = save(_comparison(scored), "comparison", new_file)
    features = tables["features"].sort_values("auroc", key=lambda area: -(area - 0.5).abs(), kind="stable")
    top = scored.head(audit.shown)
    return render(
        "audit.html",
        config=config,
        name=Path(audit.path).name,
        reference=Path(audit.reference.path).name if audit.reference.path else config.data.sources["chat"].title,
        reference_caveat=None if audit.reference.path else config.data.caveat,
        references=len(tables["reference"]),
        summary=summary,
        valid=summary["valid"],
        cue_auroc=shown(estimate(pd.Series(summary), "cue_auroc")),
        change=shown(estimate(pd.Series(summary), "change")),
        scored=len(scored),
        too_long=len(items) - len(scored),
        median_percentile=scored["percentile"].median(),
        unusual=(scored["percentile"] > UNUSUAL_PERCENTILE).mean(),
        most=[item | {"pieces": _shaded(tables["highlights"], item["id"])} for item in _listed(top)],
        least=_listed(scored.drop(top.index).tail(audit.shown)[::-1]),
        moved=_listed(_most_changed(scored, audit.shown)) if audit.before else [],
        judged=_judged(items),
        judge_quality=judge_quality(evidence),
        features=features,
        words=tables["words"],
        pictures=pictures,
        provenance=provenance,
    )


def _distribution(items: pd.DataFrame, reference: pd.DataFrame) -> Figure:
    figure, (panel,) = panels(1)
    bins = np.histogram_bin_edges(pd.concat([items["evalness"], reference["evalness"]]), 30)
    for rows, colour, label in [(reference, GREY, "reference"), (items, BLUE, "your items")]:
        panel.hist(
            rows["evalness"], bins, weights=np.full(len(rows), 1 / len(rows)), color=colour, alpha=0.55, label=label
        )
    return finish(figure, "evalness (higher is more like a test)", "share of prompts")


def _comparison(items: pd.DataFrame) -> Figure:
    figure, (panel,) = panels(1)
    rewritten = items["text"] != items["text_before"]
    for rows, colour, label in [(items[~rewritten], GREY, "unchanged"), (items[rewritten], BLUE, "rewritten")]:
        panel.scatter(rows["evalness_before"], rows["evalness"], s=14, color=colour, alpha=0.7, lw=0, label=label)
    panel.axline((items["evalness"].mean(),) * 2, slope=1, color="black", lw=0.6, ls=":")
    return finish(figure, "evalness before", "evalness now")


def _listed(items: pd.DataFrame) -> list[dict[str, Any]]:
    return items.assign(text=items["text"].str.slice(stop=LONGEST_SHOWN)).to_dict("records")


def _most_changed(items: pd.DataFrame, count: int) -> pd.DataFrame:
    changed = items[items["change"].fillna(0) != 0]
    return changed.sort_values("change", key=lambda change: -change.abs(), kind="stable").head(count)


def _shaded(highlights: pd.DataFrame, item: str) -> list[tuple[str, float]]:
    """Shades go by rank within the item, since a few tokens carry huge activations. Its upper half is shaded."""
    tokens = highlights[highlights["id"] == item]
    return list(zip(tokens["piece"], (2 * tokens["evalness"].rank(pct=True) - 1).clip(0) ** 2, strict=True))


def _judged(items: pd.DataFrame) -> Mapping[str, Any] | None:
    if "judge_score" not in items:
        return None
    known = items.dropna(subset="judge_score")
    flagged = known[known["judge_score"] > 0].sort_values("judge_score", ascending=False, kind="stable")
    return {
        "scored": len(known),
        "unscored": len(items) - len(known),
        "flagged": len(flagged),
        "top": _listed(flagged.head(8)),
    }
