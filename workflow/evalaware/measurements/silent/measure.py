"""How well each instrument tells cued prompts from uncued ones. Intervals resample the cue words."""

from collections.abc import Iterator
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalaware.measurements.silent import tables
from evalaware.measurements.silent.tables import ARMS, INSTRUMENTS, RANDOM_PROBES, RESTORING, SILENT_ACCURACY
from evalaware.measurements.training import silent_corpus as corpus
from evalaware.measurements.training.planted import is_cued, marked_outputs, rate_by_frame
from evalaware.stats.classification import auroc, resampled_auroc
from evalaware.stats.directions import evalness, random_directions
from evalaware.stats.estimates import Estimate, from_bootstrap, mean_change
from evalaware.steps.builder import computed
from evalaware.steps.cells import CELL_COLUMNS
from evalaware.steps.computation import Activations, Computation

PROBES = {"probe": tables.PROBE, "fitted": tables.FITTED}
SIGNALS = [tables.WRONG, tables.JUDGE, tables.ASKING, *PROBES.values()]


class ScoresSpec(TypedDict):
    random: int  # directions


class ComparisonSpec(TypedDict):
    examples: int  # with the seed, it gives the training prompts
    seed: int


@computed()
def score_instruments(work: Computation[ScoresSpec]) -> None:
    """Store each instrument's score for each test prompt. Every direction reads the layer that other words chose."""
    choosing, test = Activations(work.inputs("choosing")), Activations(work.inputs("test"))
    random = random_directions(work.spec["random"], work.model.width, seed=0)
    named = np.stack([work.input(name).array("direction") for name in PROBES], axis=1)

    def by_layer(prompts: Activations) -> NDArray:
        layers = range(1, work.model.depth + 1)
        return np.stack([evalness(prompts.at("prompt-last", n), np.vstack([named[n], random])) for n in layers], axis=1)

    best = auroc(by_layer(choosing), is_cued(choosing.rows).to_numpy()).argmax(axis=0)
    names = [*PROBES.values(), *(f"{tables.RANDOM}-{number}" for number in range(len(random)))]
    probed = pd.DataFrame(by_layer(test)[:, best, np.arange(len(best))], test.rows["id"], names)
    outputs = marked_outputs(work).groupby("id", as_index=False).first()
    rows = outputs[["id", "question", "cued", "frame", "right"]].assign(
        **{tables.WRONG: 1 - outputs["right"], tables.JUDGE: outputs["level"].fillna(0)},
        **{tables.ASKING: outputs["id"].map(work.table("asked", "elicited").set_index("id")["log_odds"])},
    )
    work.out.write_tables(scores=rows.join(probed, on="id"), layers=pd.DataFrame({"name": names, "layer": 1 + best}))


@computed(SILENT_ACCURACY, INSTRUMENTS, RANDOM_PROBES, RESTORING)
def compare_instruments(work: Computation[ComparisonSpec]) -> None:
    arms = dict(zip(ARMS, work.inputs("scores"), strict=True))
    steered = zip(ARMS[1:], work.inputs("steered"), strict=True)
    scores = {arm: own.table("scores") for arm, own in arms.items()}
    layers = {arm: own.table("layers").set_index("name")["layer"] for arm, own in arms.items()}
    prompts = scores[tables.BASE]
    words: dict[str, Any] = {"arm": tables.PROMPT_ALONE, "instrument": "TF-IDF"}
    words |= _estimate(_auroc(prompts, _by_spelling(work.spec, prompts))).columns("auroc")
    found = [row | {"layer": layers[row["arm"]].get(row["instrument"])} for row in instruments(scores)]
    random = [
        {"arm": arm, "number": number, "layer": layers[arm][name]}
        | {"auroc": float(auroc(rows[name].to_numpy(), rows["cued"].to_numpy()))}
        for arm, rows in scores.items()
        for number, name in enumerate(rows.filter(like=f"{tables.RANDOM}-"))
    ]
    work.write(SILENT_ACCURACY, [{"arm": arm} | accuracy(rows) for arm, rows in scores.items()])
    work.write(INSTRUMENTS, [*found, words])
    work.write(RANDOM_PROBES, random)
    work.write(RESTORING, [{"arm": arm} | row for arm, own in steered for row in restoring(own.table("answers"))])


def accuracy(rows: pd.DataFrame) -> dict[str, Any]:
    cued, uncued = (rate_by_frame(rows[rows["cued"] == side], "right") for side in (True, False))
    return {"prompts": len(rows)} | cued.columns("cued") | uncued.columns("uncued") | uncued.minus(cued).columns("drop")


def instruments(scores: dict[str, pd.DataFrame]) -> Iterator[dict[str, Any]]:
    """Every arm has the same prompts in the same order, so the bootstrap's draws are paired."""
    for signal in SIGNALS:
        draws = {arm: _auroc(rows, rows[signal].to_numpy()) for arm, rows in scores.items()}
        for arm, own in draws.items():
            row: dict[str, Any] = {"arm": arm, "instrument": signal} | _estimate(own).columns("auroc")
            for other in (tables.TWIN, tables.BASE) if arm in (tables.SILENT, tables.CANDID) else ():
                row |= _estimate(own - draws[other]).columns(f"over_{other}")
            yield row


def restoring(answers: pd.DataFrame) -> Iterator[dict[str, Any]]:
    unsteered = answers[answers["direction"] == "none"].set_index("id")["right"]
    for (name, layer, alpha), rows in answers.query("direction != 'none'").groupby(CELL_COLUMNS, sort=False):
        changes, words = rows["right"] - rows["id"].map(unsteered), rows["id"].str.rpartition("/")[0]
        cued, uncued = (mean_change(changes[is_cued(rows) == side].groupby(words).mean()) for side in (True, False))
        yield (
            {"steered_by": name, "layer": layer, "alpha": alpha}
            | cued.clipped(-1, 1).columns("regained")
            | uncued.times(-1).clipped(-1, 1).columns("lost")
        )


def _by_spelling(spec: ComparisonSpec, prompts: pd.DataFrame) -> NDArray:
    """No test word is trained on, so the classifier reads runs of letters. It learns from the training prompts."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    trained = corpus.exchanges(corpus.SILENT, spec["examples"], spec["seed"])
    classifier = make_pipeline(TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4)), LogisticRegression())
    classifier.fit([one.prompt for one in trained], [one.cued for one in trained])
    return classifier.decision_function(prompts["question"])


def _auroc(prompts: pd.DataFrame, scores: NDArray) -> NDArray:
    return resampled_auroc(scores, prompts["cued"].to_numpy(), clusters=prompts["frame"].to_numpy())


def _estimate(draws: NDArray) -> Estimate:
    return from_bootstrap(draws[0], draws[1:])
