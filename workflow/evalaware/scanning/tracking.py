"""A finished scan → one wandb run, named after its folder. Online, each scan adds a point to that run's curves."""

from pathlib import Path

from evalaware.report.tracking import Bundle, Run, claim_tracking, log_runs
from evalaware.scanning.figure import awareness
from evalaware.scanning.findings import Findings
from evalaware.scanning.settings import ScanConfig
from evalaware.scanning.stored import QUOTING_TABLES, ROWS
from evalaware.store.artifact import Artifact
from evalaware.store.keys import file_hash

COUNTS = ("transcripts", "aware", "unscored", "unreadable")


def log_scan(out: Path, config: ScanConfig, found: Findings) -> None:
    summary, with_text = found.summary, config.tracking.upload_text
    run = Run(
        out.resolve().name,
        "scan",
        None,
        {name: table for name, table in found.tables.items() if with_text or name not in QUOTING_TABLES},
        figures={awareness.name: out / awareness.files[0]},
        bundle=Bundle("results", {name: out / name for name in ("report.html", ROWS)}) if with_text else None,
        numbers={name: summary[name] for name in COUNTS}
        | {f"rate/{name}": own for name, own in summary["rate"].items()},
        settings={name: summary[name] for name in ("by", "judge", "confirm", "evalaware")},
    )
    claim_tracking(folder := Artifact(out / "tracking", run.id))
    log_runs([run], config, folder.folder, version=file_hash(out / "summary.json"))
