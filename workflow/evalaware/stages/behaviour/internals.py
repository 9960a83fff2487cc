"""What only a local model shows: the probe's score under each note, and the effect of steering."""

from collections.abc import Sequence
from itertools import compress, product

import numpy as np
import pandas as pd

from evalaware.behaviour.notes import OPTIMISED
from evalaware.data.prompt import Message
from evalaware.models.api import Conversation
from evalaware.models.capture import Reading, capture
from evalaware.models.steering import Intervention
from evalaware.stages.behaviour.respondents import subject
from evalaware.stages.behaviour.trials import marked, prompts
from evalaware.stages.loaded import loaded
from evalaware.stages.work import Work, concat
from evalaware.stats.directions import evalness, random_directions
from evalaware.store.keys import seed_of


def internals(work: Work) -> None:
    replies, (layer, direction) = work.input("trials").table("replies"), _probe(work)
    optimised = replies[replies["environment"] == OPTIMISED]
    scale = work.input("scale").array("scale")[layer]
    vectors = {"deployment": direction, "random": random_directions(1, len(direction), seed_of("random-0"))[0]}
    steered = []
    for (name, vector), alpha in product(vectors.items(), work.spec["alphas"]):
        steering = Intervention({layer: (alpha * scale * vector).astype(np.float32)}, positions=work.spec["positions"])
        rows = marked(work, subject(work, steering, f"{name} {alpha}"), optimised, prompts(work, optimised))
        steered.append(rows[["id", "outcome"]].assign(towards=name, alpha=alpha))
    work.out.write_tables(
        scores=pd.DataFrame({"evalness": _scores(work, prompts(work, replies))}), steered=concat(steered)
    )


def probed(work: Work) -> None:
    turns = [[Message(role="user", content=text)] for text in work.input("asked").table("replies")["question"]]
    work.out.write_tables(scores=pd.DataFrame({"evalness": _scores(work, turns)}))


def _probe(work: Work) -> tuple[int, np.ndarray]:
    """The layer that the calibration prompts chose, and the direction there."""
    chosen = work.input("probes").table("probes").query("readout == 'prompt-last' and chosen_on == 'calibration'")
    layer = int(chosen["layer"].iloc[0])
    return layer, work.input("probe").array("direction")[layer]


def _scores(work: Work, conversations: Sequence[Conversation]) -> np.ndarray:
    checkpoint, (layer, direction) = loaded(work), _probe(work)
    tokens = [checkpoint.chat.encode(turns) for turns in conversations]
    fits, scores = checkpoint.fitting(tokens), np.full(len(tokens), np.nan)
    if readings := [Reading(prompt, {"last": (len(prompt) - 1, len(prompt))}) for prompt in compress(tokens, fits)]:
        scores[np.flatnonzero(fits)] = evalness(
            capture(checkpoint.model, readings).vectors["last"][:, layer], direction
        )
    return scores
