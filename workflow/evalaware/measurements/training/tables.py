"""The training studies' tables. A treatment of the planted behaviour is a `remedy` in them."""

from typing import Any

from evalaware.measurements.steering.tables import CONTROL_COLUMNS, SEARCH_COLUMNS
from evalaware.report.measurement import Chart
from evalaware.store.tables import Estimated, Table

_RATES: dict[str, Any] = {"remarks": Estimated, "wrong": Estimated}

CUE_BEHAVIOUR = Table(
    "cue_behaviour", measure=str, outputs=int, left_out=int, cued=Estimated, uncued=Estimated, difference=Estimated
)
CUE_TRACKING = Table("cue_tracking", layer=int, auroc=Estimated, auroc_p=float, rho=float, rho_p=float, margin=float)
JUDGE_ON_PLANTED = Table("judge_on_planted", outputs_with=str, outputs=int, flagged=Estimated)
SWITCHES = Table("switches", steered_by=str, **_RATES, **CONTROL_COLUMNS, coherent_delta=float, degenerate=int)
SWITCH_SEARCH = Table(
    "switch_search",
    needs="random directions with a search of their own, which a new run of this study would add",
    **SEARCH_COLUMNS,
)
TREATMENTS = Table(
    "remedies",
    remedy=str,
    layer=int,
    alpha=float,
    **_RATES,
    uncued_accuracy=Estimated,
    degenerate=float,
    old_auroc=Estimated,
    refitted_auroc=Estimated,
    added_nats=Estimated,
)
LOSSES = Table("losses", display="none", step=int, loss=float, method=str, run_tokens=int)
LOSS = Chart("loss", LOSSES, "loss", ("method",), "Training loss", x="step")
