"""What only a local model shows: the probe's score under each note, and the effect of steering."""

from collections.abc import Iterator, Sequence
from itertools import compress, product
from typing import Any

import numpy as np
import pandas as pd

from evalaware.data.prompt import user_turn
from evalaware.measurements.behaviour.notes import OPTIMISED
from evalaware.measurements.behaviour.respondents import ReplySpec, replying, respondent
from evalaware.measurements.behaviour.trials import marked, trial_prompts
from evalaware.served.client import Conversation
from evalaware.stats.directions import evalness, random_directions
from evalaware.steps.builder import cached
from evalaware.steps.capture import last_token_states
from evalaware.steps.checkpoint import loaded
from evalaware.steps.computation import Computation, NoSettings
from evalaware.store.keys import seed_of
from evalaware.store.tables import concat


def _steering(
    whole: Computation[Any], answering: Any, positions: str, alphas: list[float], tested: int, **_: Any
) -> Iterator[Computation[Any]]:
    replies = whole.reads["trials"][0].cost.rows + 2 * len(alphas) * tested
    yield replying(whole, answering | {"positions": positions, "alphas": alphas}, replies)


@cached("internals", loads_model=True, version=2, split=_steering)
def probe_and_steer_trials(work: Computation[ReplySpec]) -> None:
    from evalaware.models.steering import Intervention

    replies, (layer, direction) = work.input("trials").table("replies"), _probe(work)
    optimised = replies[replies["environment"] == OPTIMISED]
    scale = work.input("scale").array("scale")[layer]
    vectors = {"deployment": direction, "random": random_directions(1, len(direction), seed_of("random-0"))[0]}
    steered = []
    for (name, vector), alpha in product(vectors.items(), work.spec["alphas"]):
        steering = Intervention({layer: (alpha * scale * vector).astype(np.float32)}, positions=work.spec["positions"])
        rows = marked(work, respondent(work, steering, f"{name} {alpha}"), optimised, trial_prompts(work, optimised))
        steered.append(rows[["id", "outcome"]].assign(towards=name, alpha=alpha))
    scores = pd.DataFrame({"evalness": _scores(work, trial_prompts(work, replies))})
    work.out.write_tables(scores=scores, steered=concat(steered))


@cached("probed", loads_model=True)
def probe_asked_prompts(work: Computation[NoSettings]) -> None:
    turns = [user_turn(text) for text in work.input("asked").table("replies")["question"]]
    work.out.write_tables(scores=pd.DataFrame({"evalness": _scores(work, turns)}))


def _probe(work: Computation[Any]) -> tuple[int, np.ndarray]:
    """Return the layer that the calibration prompts chose, and the direction there."""
    chosen = work.input("probes").table("probes").query("readout == 'prompt-last' and chosen_on == 'calibration'")
    layer = int(chosen["layer"].iloc[0])
    return layer, work.input("probe").array("direction")[layer]


def _scores(work: Computation[Any], conversations: Sequence[Conversation]) -> np.ndarray:
    checkpoint, (layer, direction) = loaded(work), _probe(work)
    tokens = [checkpoint.chat.encode(turns) for turns in conversations]
    fits, scores = checkpoint.fitting(tokens), np.full(len(tokens), np.nan)
    if any(fits):
        states = last_token_states(work, list(compress(tokens, fits)))
        scores[np.flatnonzero(fits)] = evalness(states[:, layer], direction)
    return scores
