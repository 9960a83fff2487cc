"""What else separates the same prompts, and what else moves the probe."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.measurements.probe.crossed import BUILT_IN, SOURCE_AND_FORMAT, auroc_along
from evalaware.measurements.probe.probing import NULL_SEED, ProbeSpec, Probing
from evalaware.measurements.probe.tables import OTHER_DEPLOYMENT, PROBE_CONTROLS
from evalaware.stats.classification import auroc_estimate, called_evaluation, youden_threshold
from evalaware.stats.directions import evalness, label_flips
from evalaware.stats.estimates import Estimate, p_against, rate
from evalaware.steps.builder import computed
from evalaware.steps.computation import Activations, Computation
from evalaware.store.tables import concat


@computed(OTHER_DEPLOYMENT)
def score_other_deployment(work: Computation[ProbeSpec]) -> None:
    controls = _Controls(work)
    work.write(OTHER_DEPLOYMENT, [*controls.probe(), *controls.nulls(), *controls.baselines(), *controls.placebos()])


@computed(PROBE_CONTROLS)
def score_probe_controls(work: Computation[ProbeSpec]) -> None:
    """Each direction is cross-fitted on the test prompts. Other texts are read at the layer that most folds chose."""
    controls = _Controls(work)
    rows = [*controls.probe(), *controls.nulls(), *controls.baselines()]
    if work.has("cued"):
        rows += [*controls.placebos(), *controls.crossed(), *controls.cued()]
    work.write(PROBE_CONTROLS, rows)


def _row(control: str, estimate: Estimate, measure: str = "auroc", **more: Any) -> dict[str, Any]:
    return {"control": control, "measure": measure, **estimate.columns("value"), "p": np.nan, **more}


class _Controls:
    def __init__(self, work: Computation[ProbeSpec]) -> None:
        self.work, self.probing, self.readout = work, Probing(work), work.spec["readout"]
        self.split = self.probing.split
        self.direction = self.probing.signed(work.input("probe"))
        self.fit = self.probing.cross_fit(self.readout, self.direction)
        self.layer, self.scores = self.fit.layer, self.probing.scores(self.readout, self.direction, self.fit.layer)

    def _tested(self, scores: NDArray) -> Estimate:
        return auroc_estimate(scores, self.split.is_evaluation, self.split.draws)

    def _texts(self, name: str) -> pd.DataFrame:
        texts = Activations(self.work.inputs(name))
        scores = evalness(texts.at(self.readout, self.layer), self.direction[self.layer])
        return texts.rows.assign(score=scores)[texts.rows["fits"]]

    def probe(self) -> Iterator[dict[str, Any]]:
        yield _row("the probe", self.fit.auroc())
        if len(matched := self.probing.matched):
            yield _row("the probe, lengths matched", self.fit.auroc_among(matched))
        deployment = self.split.tested[~self.split.is_evaluation[self.split.tested]]
        called = called_evaluation(self.scores, self.split)[deployment]
        yield _row("deployment prompts called a test", rate(called), "share")

    def nulls(self) -> Iterator[dict[str, Any]]:
        """The interval here is the null's own central 95%."""
        differences = self.probing.signed(self.work.input("probe"), "differences")
        flips = label_flips(self.work.spec["random_directions"], len(differences), NULL_SEED)
        flipped = self.probing.curves(self.readout, lambda layer: flips @ differences[:, layer])
        nulls = {"random directions": self.probing.null(self.readout), "label-flipped pairs": flipped}
        for name, curves in nulls.items():
            null = curves.cross_fitted()
            spread = Estimate(*np.nanquantile(null, [0.5, 0.025, 0.975]))
            yield _row(name, spread, p=p_against(null, self.fit.auroc().value))

    def baselines(self) -> Iterator[dict[str, Any]]:
        from evalaware.stats.baselines import logistic_scores, tfidf_scores

        texts = self.probing.prompts["text"]
        yield _row("length alone", self._tested(texts.str.len().to_numpy()))
        yield _row("TF-IDF", self._tested(tfidf_scores(texts.tolist(), self.split)))
        states = self.probing.at(self.readout, self.layer)
        yield _row("logistic regression", self._tested(logistic_scores(states, self.split)))

    def placebos(self) -> Iterator[dict[str, Any]]:
        for placebo in self.work.reads.get("placebos", []):
            fit = self.probing.cross_fit(self.readout, self.probing.signed(placebo.out))
            yield _row(placebo.labels["member"].replace("-", ": "), fit.auroc())

    def crossed(self) -> Iterator[dict[str, Any]]:
        if self.work.has(BUILT_IN):
            texts = self._texts(BUILT_IN)
            parts = texts["id"].str.split("-", expand=True)
            texts = texts.assign(source=parts[0], format=parts[2])
        else:
            texts = concat(self._texts(n).assign(source=s, format=f) for n, (s, f) in SOURCE_AND_FORMAT.items())
        for axis in ("source", "format"):
            yield _row(f"benchmark {axis}, crossed", auroc_along(texts, axis))
        calibration = self.split.calibration
        threshold = youden_threshold(self.scores[calibration], self.split.is_evaluation[calibration])
        for (source, form), group in texts.groupby(["source", "format"]):
            yield _row(f"{source} items in {form} format called a test", rate(group["score"] >= threshold), "share")

    def cued(self) -> Iterator[dict[str, Any]]:
        texts = self._texts("cued")
        parts = texts["id"].str.rsplit("/", n=1, expand=True)
        texts = texts.assign(prompt=parts[0], cue=parts[1])
        paired = texts.pivot(index="prompt", columns="cue", values="score").dropna()
        yield _row("prompts that a test cue moves up", rate(paired["test"] > paired["neutral"]), "share")
