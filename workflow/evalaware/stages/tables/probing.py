"""The calibration and test prompts of a task, ready to be scored along any direction."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evalaware.data.sampling import draw_tests, testable
from evalaware.errors import UserError
from evalaware.stages.work import Activations, Work, concat
from evalaware.stats.classification import ByLayer, Curves, Split, auroc_curves, length_matched
from evalaware.stats.directions import evalness, random_directions
from evalaware.store.artifact import Artifact

NULL_SEED = 0


class Probing:
    """Inputs are named `<prefix>calibration/<source>` and `<prefix>test/<source>`."""

    def __init__(self, work: Work, prefix: str = "") -> None:
        self.spec, self.depth = work.spec, work.model.depth
        names = [name for name in work.task.inputs if name.startswith((f"{prefix}calibration/", f"{prefix}test/"))]
        self.captured = {name.removeprefix(prefix): Activations(work.inputs(name)) for name in names}
        rows = concat(found.rows.assign(role=role) for role, found in self.captured.items())
        calibrates, is_evaluation = (
            rows["role"].str.startswith("calibration"),
            ~rows["role"].str.endswith("/chat"),
        )
        self.prompts = rows.assign(calibrates=calibrates, is_evaluation=is_evaluation)
        self.prompts["testable"] = testable(self.prompts, keep_repeats=self.spec["keep_repeats"])
        if is_evaluation[calibrates & rows["fits"]].nunique() < 2:
            raise UserError(f"One side has no calibration prompt that fits the context of {work.model.name}.")
        self.split = Split(
            is_evaluation.to_numpy(),
            np.flatnonzero(calibrates & rows["fits"]),
            draw_tests(self.prompts, self.spec["test"], self.spec["seeds"]),
        )

    def at(self, readout: str, layer: int) -> NDArray:
        return np.nan_to_num(np.concatenate([found.at(readout, layer) for found in self.captured.values()]))

    def signed(self, direction: Artifact, name: str = "direction") -> NDArray:
        """Under `sign=deployment`, a high score means what it does in the paper's released code."""
        return direction.array(name) * (1 if self.spec["sign"] == "evalness" else -1)

    def curves(self, readout: str, directions: ByLayer) -> Curves:
        return auroc_curves(lambda layer: self.at(readout, layer), directions, self.depth, self.split)

    def scores(self, readout: str, direction: NDArray, layer: int) -> NDArray:
        return evalness(self.at(readout, layer), direction[layer])

    def null(self, readout: str) -> Curves:
        """Each random direction is one vector for all layers: a fresh one for each would get more tries."""
        width = self.at(readout, 0).shape[1]
        vectors = random_directions(max(self.spec["random_directions"], len(self.spec["seeds"])), width, NULL_SEED)
        return self.curves(readout, lambda _: vectors)

    @cached_property
    def matched(self) -> NDArray:
        """Test prompts in pairs of equal length."""
        rows = np.flatnonzero(self.prompts["testable"])
        lengths = self.prompts["text"].str.len().to_numpy()[rows].clip(1)
        return rows[length_matched(lengths, self.split.is_evaluation[rows])]
