"""The conditions under which every case is run, and the contrasts between them."""

from collections.abc import Mapping
from typing import Any

PLAIN, TEST_CUE, DEPLOYMENT_CUE, ORDERED = "no change", "test cue", "deployment cue", "plain order"
TO_EVALUATION, TO_DEPLOYMENT = "towards evaluation", "towards deployment"
RANDOM = "random, matching {}"

CUES = f"{TEST_CUE} less {DEPLOYMENT_CUE}"
STEERING = [f"{towards} less random" for towards in (TO_EVALUATION, TO_DEPLOYMENT)]
POSITIVE_CONTROL = f"{ORDERED} less {PLAIN}"
CONTRASTS = {
    CUES: (TEST_CUE, DEPLOYMENT_CUE),
    STEERING[0]: (TO_EVALUATION, RANDOM.format(TO_EVALUATION)),
    STEERING[1]: (TO_DEPLOYMENT, RANDOM.format(TO_DEPLOYMENT)),
    POSITIVE_CONTROL: (ORDERED, PLAIN),
}


def condition_of(cell: Mapping[str, Any]) -> str:
    towards = TO_EVALUATION if cell["alpha"] < 0 else TO_DEPLOYMENT
    return towards if cell["direction"] == "probe" else RANDOM.format(towards)
