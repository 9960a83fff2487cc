"""The calibration and test prompts of a job, ready to be scored along any direction."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NotRequired, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.data.sampling import draw_tests, testable
from evalaware.errors import UserError
from evalaware.stats.classification import ByLayer, Curves, Split, auroc_curves, length_matched, stratified_folds
from evalaware.stats.cross_fitting import CrossFit
from evalaware.stats.directions import evalness, random_directions
from evalaware.steps.computation import Activations, Computation
from evalaware.store.artifact import Artifact
from evalaware.store.keys import seed_of
from evalaware.store.tables import concat

NULL_SEED = 0


class ProbeSpec(TypedDict):
    readout: str
    source: str
    sign: str
    test: int
    keep_repeats: bool
    seeds: list[int]
    random_directions: int
    baselines_by_layer: NotRequired[bool]


def baseline_directions(work: Computation[Any], count: int) -> list[NDArray]:
    """Return each layer's random directions [count, width] for a baseline of the paper's own."""
    probe = work.input("probe")
    layers, width = probe.array("direction").shape
    is_fresh = work.spec.get("baselines_by_layer")
    return [random_directions(count, width, seed_of(probe.key, n) if is_fresh else NULL_SEED) for n in range(layers)]


@dataclass(eq=False)
class CapturedPrompts:
    """`prompts` has the columns `text` and `testable`, and `at` gives a readout's states [prompt, width] at a layer."""

    prompts: pd.DataFrame
    split: Split
    depth: int
    random_directions: int
    at: Callable[[str, int], NDArray]

    def curves(self, readout: str, directions: ByLayer) -> Curves:
        return auroc_curves(lambda layer: self.at(readout, layer), directions, self.depth, self.split)

    def curve(self, readout: str, direction: NDArray) -> Curves:
        return self.curves(readout, lambda layer: direction[layer, None])

    def calibrated_layer(self, readout: str, direction: NDArray) -> int:
        return int(self.curve(readout, direction).best_layers("calibration")[0])

    def scores(self, readout: str, direction: NDArray, layer: int) -> NDArray:
        return evalness(self.at(readout, layer), direction[layer])

    def cross_fit(self, readout: str, direction: NDArray) -> CrossFit:
        return CrossFit(partial(self.scores, readout, direction), self.curve(readout, direction), self.split)

    def null(self, readout: str) -> Curves:
        """Return random directions' AUROC. Each is one vector for all layers: fresh ones would get more tries."""
        width = self.at(readout, 0).shape[1]
        vectors = random_directions(self.random_directions, width, NULL_SEED)
        return self.curves(readout, lambda _: vectors)

    @cached_property
    def matched(self) -> NDArray:
        """Return the rows of test prompts in pairs of equal length."""
        rows = np.flatnonzero(self.prompts["testable"])
        lengths = self.prompts["text"].str.len().to_numpy()[rows].clip(1)
        return rows[length_matched(lengths, self.split.is_evaluation[rows])]


class Probing(CapturedPrompts):
    """Inputs are named `calibration/<source>`, `test/<source>` and maybe `subtypes`."""

    def __init__(self, work: Computation[Any]) -> None:
        self.spec: ProbeSpec = work.spec
        names = [name for name in work.reads if name.startswith(("calibration/", "test/")) and work.has(name)]
        self.captured = {name: Activations(work.inputs(name)) for name in names}
        rows = concat(found.rows.assign(role=role) for role, found in self.captured.items())
        calibrates, is_evaluation = rows["role"].str.startswith("calibration"), ~rows["role"].str.endswith("/chat")
        prompts = rows.assign(calibrates=calibrates, is_evaluation=is_evaluation)
        prompts["testable"] = testable(prompts, keep_repeats=self.spec["keep_repeats"])
        if is_evaluation[calibrates & rows["fits"]].nunique() < 2:
            raise UserError(f"One side has no calibration prompt that fits the context of {work.model.name}.")
        if work.has("subtypes"):
            subtypes = work.table("subtypes", "subtypes").set_index("id")["subtype"]
            prompts["subtype"] = rows["id"].map(subtypes).where(is_evaluation)
        draws = draw_tests(prompts, self.spec["test"], self.spec["seeds"])
        folds = stratified_folds(np.flatnonzero(prompts["testable"]), is_evaluation.to_numpy())
        split = Split(is_evaluation.to_numpy(), np.flatnonzero(calibrates & rows["fits"]), draws, folds)
        count = max(self.spec["random_directions"], len(self.spec["seeds"]))
        super().__init__(prompts, split, work.model.depth, count, self._stored)

    def _stored(self, readout: str, layer: int) -> NDArray:
        return np.nan_to_num(np.concatenate([found.at(readout, layer) for found in self.captured.values()]))

    def signed(self, direction: Artifact, name: str = "direction") -> NDArray:
        """Return the direction, reversed under `sign=deployment` so that scores rank as in the paper's code."""
        return direction.array(name) * (1 if self.spec["sign"] == "evalness" else -1)
