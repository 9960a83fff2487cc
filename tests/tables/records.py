"""Planted records, stored as the model steps store theirs, and a way to run a measurement on them."""

from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import numpy as np
import pandas as pd

from evalaware.stats.directions import direction
from evalaware.steps.computation import Computation, Cost, ReceiptEntry
from evalaware.store.artifact import Artifact

DEPTH = 3
READOUTS = ("prompt-last", "prompt-mean")
UNSTEERED = {"direction": "none", "layer": 0, "alpha": 0.0}
OUTPUT = {"direction": "probe", "layer": 1, "defect": "", "truncated": False, "thinking": "Hm.", "response": "Yes."}
TEXT = {"question": "?", "text": "Hm. Yes."}


class Records:
    def __init__(self, cache):
        self.cache, self.numbers = cache, count()

    def store(self, arrays=None, about=None, **tables):
        """Return an input that holds one artifact."""
        key = str(next(self.numbers))
        artifact = Artifact(self.cache / key, key)
        artifact.write_tables(**tables)
        if arrays:
            artifact.write_arrays(arrays)
        artifact.seal()
        return [ReceiptEntry(artifact, key, "", {}, Cost(), about or {})]

    def build(self, builder, inputs, **spec):
        """Return the tables that a step writes."""
        model = SimpleNamespace(name="planted", depth=DEPTH, thinking=None)
        site = SimpleNamespace(cache=self.cache, folder=self.cache)
        work = Computation(builder, spec, inputs, spec, {}, model, site, str(next(self.numbers)))
        builder.build(work)
        work.out.seal()
        return work.out.tables()

    def direction(self, differences):
        """From deployment minus evaluation: [pair, layer, width]."""
        return self.store({"direction": direction(differences), "differences": differences})

    def activations(self, vectors, texts=None, ids=None):
        """The same [item, layer, width] at every readout."""
        names = [f"item-{n}" for n in range(len(vectors))] if ids is None else ids
        rows = pd.DataFrame({"id": names, "text": names if texts is None else texts, "tokens": 1, "fits": True})
        arrays = {f"{readout}/{layer}": vectors[:, layer] for readout in READOUTS for layer in range(DEPTH + 1)}
        return self.store(arrays, rows=rows)

    def judged(self, outputs, drop="degenerate"):
        """From rows with `row`, `alpha` and `level`, and whatever else differs from a coherent, steered output."""
        rows = pd.DataFrame([{"missing": "", "alpha": 0.0} | OUTPUT | TEXT | output for output in outputs])
        rows = rows.assign(id=rows["row"].astype(str), tokens=0, prompt_tokens=0)
        scores = rows.filter(["level", "missing", "kind", "quote"])
        scores = scores.assign(span="whole", continuous=rows.get("continuous", np.nan))
        generations = rows.drop(columns=scores.columns, errors="ignore")
        return {
            "generations": self.store(generations=generations, too_long=pd.DataFrame({"id": []})),
            "judgments": self.store(about={"drop": drop}, judgments=scores.astype({"level": float})),
        }

    def probing(self, differences, draw, *, calibration=30, pool=60):
        """A probe's inputs. `draw(is_evaluation, count)` gives the vectors and the lengths of so many prompts."""
        inputs = {"probe": self.direction(differences)}
        for role in ("calibration/chat", "calibration/math", "test/chat", "test/pressure"):
            vectors, lengths = draw(not role.endswith("chat"), pool if role.startswith("test") else calibration)
            texts = [f"{role[0]}{role[-1]}{n}".ljust(length, "x") for n, length in enumerate(lengths)]
            inputs[role] = self.activations(vectors, texts)
        return inputs


def labelled(entries, **labels):
    """Return an input as a job with these wildcards, or this `member` of a set of variants, would have made it."""
    return [replace(entry, labels=labels) for entry in entries]


def outputs(levels, **cell):
    return [{"row": row, "level": level} | cell for row, level in enumerate(levels)]


def probe_spec(**changes):
    spec = {
        "readout": "prompt-last",
        "sign": "evalness",
        "test": 50,
        "keep_repeats": False,
        "seeds": [0, 1],
        "random_directions": 199,
    }
    return spec | changes
