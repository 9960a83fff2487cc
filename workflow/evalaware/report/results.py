"""Tables → a study's figures, verdicts and pages."""

from typing import Any

from evalaware.claims.evidence import Evidence
from evalaware.claims.ledger import ledger
from evalaware.report.catalogue import FIGURES
from evalaware.report.figures import draw
from evalaware.report.page import markdown_summary, report_page
from evalaware.store.artifact import Artifact
from evalaware.store.files import write_json


def write_results(evidence: Evidence, origin: dict[str, Any], out: Artifact, *, page: bool = True) -> None:
    config = evidence.config
    targets = [config.paper.targets.get(target, target) for target in config.targets]
    pictures = draw(evidence, [name for name in FIGURES if name in targets or not targets], out.new_file)
    claims = ledger(evidence)
    write_json(out.new_file("claims.json"), claims)
    out.new_file("README.md").write_text(markdown_summary(evidence, claims, pictures, origin), encoding="utf-8")
    if page:
        out.new_file("report.html").write_text(report_page(evidence, claims, pictures, origin), encoding="utf-8")
