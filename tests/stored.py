"""A published study as today's rules judge it, whichever rules it was stored with."""

import json
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from evalaware.measurements import claim_rules
from evalaware.paths import ROOT
from evalaware.report.ledger import ledger
from evalaware.store.files import write_json
from evalaware.study.snapshot import stored_evidence

PUBLISHED = ROOT / "results" / "published"


@cache
def judged(name):
    """Return the config, the tables and the content of its claims.json."""
    evidence = stored_evidence(PUBLISHED / name)
    with TemporaryDirectory() as folder:
        write_json(path := Path(folder) / "claims.json", ledger(evidence, claim_rules(evidence.config)))
        return evidence.config, evidence, json.loads(path.read_bytes())
