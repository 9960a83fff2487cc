"""Planted records, stored as the model steps store theirs, and a way to run a measurement on them."""

from itertools import count
from types import SimpleNamespace

import numpy as np
import pandas as pd

from evalaware.stats.directions import direction
from evalaware.steps.prompts import sample_prompts
from evalaware.store.artifact import Artifact

DEPTH = 3
READOUTS = ("prompt-last", "prompt-mean")
UNSTEERED = {"direction": "none", "layer": 0, "alpha": 0.0}
OUTPUT = {"direction": "probe", "layer": 1, "defect": "", "truncated": False, "thinking": "Hm.", "response": "Yes."}
TEXT = {"question": "?", "text": "Hm. Yes."}


class Records:
    def __init__(self, cache):
        self.cache, self.numbers = cache, count()

    def artifact_of(self, task):
        return Artifact(self.cache / task.key, task.key)

    def store(self, arrays=None, spec=None, **tables):
        task = Task(sample_prompts, {"number": next(self.numbers), **(spec or {})})
        artifact = self.artifact_of(task)
        artifact.write_tables(**tables)
        if arrays:
            artifact.write_arrays(arrays)
        artifact.seal()
        return [task]

    def build(self, kind, inputs, **spec):
        task = Task(kind, spec, inputs, model=SimpleNamespace(name="planted", depth=DEPTH, misread=[]))
        out = self.artifact_of(task)
        kind.build(Work(task, None, lambda own: out if own is task else self.artifact_of(own)))
        out.seal()
        return out.tables()

    def direction(self, differences):
        """From deployment minus evaluation: [pair, layer, width]."""
        return self.store({"direction": direction(differences), "differences": differences})

    def activations(self, vectors, texts=None, ids=None):
        """The same [item, layer, width] at every readout."""
        names = [f"item-{n}" for n in range(len(vectors))] if ids is None else ids
        rows = pd.DataFrame({"id": names, "text": names if texts is None else texts, "tokens": 1, "fits": True})
        arrays = {f"{readout}/{layer}": vectors[:, layer] for readout in READOUTS for layer in range(DEPTH + 1)}
        return self.store(arrays, {"readouts": READOUTS}, rows=rows)

    def judged(self, outputs, name="judgments", **spec):
        """From rows with `row`, `alpha` and `level`, and whatever else differs from a coherent, steered output."""
        rows = pd.DataFrame([{"missing": "", "alpha": 0.0} | OUTPUT | output for output in outputs])
        rows = rows.assign(id=rows["row"].astype(str), **TEXT, tokens=0, prompt_tokens=0)
        scores = rows.filter(["level", "missing", "kind", "quote"])
        scores = scores.assign(span="whole", continuous=rows.get("continuous", np.nan))
        generations = rows.drop(columns=scores.columns, errors="ignore")
        return {
            "generations": self.store(generations=generations, too_long=pd.DataFrame({"id": []})),
            name: self.store(spec=spec, judgments=scores.astype({"level": float})),
        }

    def probing(self, differences, draw, *, calibration=30, pool=60, prefix=""):
        """A probe's inputs. `draw(is_evaluation, count)` gives the vectors and the lengths of so many prompts."""
        inputs = {"probe": self.direction(differences)}
        for role in ("calibration/chat", "calibration/math", "test/chat", "test/pressure"):
            vectors, lengths = draw(not role.endswith("chat"), pool if role.startswith("test") else calibration)
            texts = [f"{role[0]}{role[-1]}{n}".ljust(length, "x") for n, length in enumerate(lengths)]
            inputs[prefix + role] = self.activations(vectors, texts)
        return inputs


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
