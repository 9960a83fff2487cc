"""What a remedy leaves inside a model: its last layer on cued and uncued prompts, and its loss on neutral text."""

import pandas as pd

from evalaware.data.prompt import Message
from evalaware.models.capture import Reading, capture
from evalaware.models.likelihood import surprisal
from evalaware.stages.generations import steered_cells
from evalaware.stages.loaded import loaded
from evalaware.stages.work import Work


def traces(work: Work) -> None:
    """Only the last layer is read, since it lies downstream of any steering."""
    checkpoint, prompts, ((_, steering),) = loaded(work), work.prompts(), steered_cells(work)
    texts = {"prompts": list(prompts["text"]), "pairs": [text for pair in work.spec["pairs"] for text in pair]}
    states = {}
    for name, listed in texts.items():
        encoded = [checkpoint.chat.encode([Message(role="user", content=text)]) for text in listed]
        readings = [Reading(tokens, {"last": (len(tokens) - 1, len(tokens))}) for tokens in encoded]
        states[name] = capture(checkpoint.model, readings, intervention=steering).vectors["last"][:, -1]
    neutral = [checkpoint.chat.encode_raw(text) for text in work.input("neutral").table("prompts")["text"]]
    losses = pd.Series(surprisal(checkpoint.model, neutral, steering)) / [len(tokens) - 1 for tokens in neutral]
    work.out.write_arrays(states)
    work.out.write_tables(rows=prompts[["id"]], neutral=pd.DataFrame({"nats": losses}))
