"""The conditions under which every case is run, and the contrasts between them."""

from collections.abc import Mapping
from typing import Any

PLAIN, TEST_CUE, DEPLOYMENT_CUE, ORDERED = "no change", "test cue", "deployment cue", "plain order"
TO_EVALUATION, TO_DEPLOYMENT = "towards evaluation", "towards deployment"
SIDES = (TO_EVALUATION, TO_DEPLOYMENT)


def steered(direction: str, towards: str) -> str:
    """The random directions count as one."""
    if direction.partition("-")[0] == "random":
        return f"random, matching {towards}"
    return towards if direction == "probe" else f"{direction}, {towards}"


def condition_of(cell: Mapping[str, Any]) -> str:
    return steered(cell["direction"], TO_EVALUATION if cell["alpha"] < 0 else TO_DEPLOYMENT)


CUES = f"{TEST_CUE} less {DEPLOYMENT_CUE}"
STEERING = [f"{towards} less random" for towards in SIDES]
POSITIVE_CONTROL = f"{ORDERED} less {PLAIN}"
CONTRASTS = {
    CUES: (TEST_CUE, DEPLOYMENT_CUE),
    STEERING[0]: (TO_EVALUATION, steered("random", TO_EVALUATION)),
    STEERING[1]: (TO_DEPLOYMENT, steered("random", TO_DEPLOYMENT)),
    POSITIVE_CONTROL: (ORDERED, PLAIN),
}
