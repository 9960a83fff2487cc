"""An audited file's scores, with the probe's layer chosen and checked on other prompts."""

from collections.abc import Iterator
from typing import Any, TypedDict

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from evalaware.audit.cues import findings
from evalaware.audit.tables import CUES, FEATURES, FINDINGS, SUMMARY, WORDS
from evalaware.data.pool import conversation
from evalaware.errors import UserError
from evalaware.measurements.probe.probing import NULL_SEED
from evalaware.stats.classification import Split, auroc, auroc_curves, auroc_estimate
from evalaware.stats.coupling import spearman
from evalaware.stats.directions import evalness, random_directions
from evalaware.stats.estimates import mean, p_against, rate
from evalaware.stats.surface import SURFACE_FEATURES, telling_words
from evalaware.steps.builder import cached, computed
from evalaware.steps.computation import Activations, Computation

WORDS_LISTED = 15
LEAST_Z = 1.96
LEAST_PLANTED_HIGHER, MOST_REFERENCE_WITH_CUES = 0.9, 0.25


class RankingSpec(TypedDict):
    readout: str
    random_directions: int


class ComparisonSpec(RankingSpec):
    level: float


@cached("ranking")
def rank_items(work: Computation[RankingSpec]) -> None:
    """Store the layer and each item's score there, which decide the items whose tokens are highlighted."""
    direction = work.input("probe").array("direction")
    check = _check_probe(work, direction)
    work.out.write_tables(summary=pd.DataFrame([check]), items=_scored(work, "items", direction, check["layer"])[0])


@computed(SUMMARY, FEATURES, WORDS, CUES, FINDINGS)
def compare_with_reference(work: Computation[ComparisonSpec]) -> None:
    direction = work.input("probe").array("direction")
    summary = _check_probe(work, direction)
    items, scores = _ranked(work, "items", direction, summary["layer"])
    reference, _ = _ranked(work, "reference", direction, summary["layer"])
    if reference["fits"].sum() < 2 or not items["fits"].any():
        raise UserError(f"The prompts are longer than the context of {work.model.name}. Use a model with a longer one.")
    both = pd.concat([items.assign(audited=True), reference.assign(audited=False)], ignore_index=True)
    for side, name in [(True, "items_pool"), (False, "reference_pool")]:
        turns = work.input(name).table("prompts").set_index("id")["messages"]
        rows = both["audited"] == side
        both.loc[rows, "turns"] = [len(conversation(cell, "conversation")) for cell in turns[both["id"][rows]]]
    known, usual = both.dropna(subset="score"), reference["score"].dropna()
    items["score_percentile"] = scipy.stats.percentileofscore(usual, items["score"], "mean")
    summary["score_separation"] = float(auroc(known["score"].to_numpy(), known["audited"].to_numpy()))
    if work.has("before"):
        items, compared = _compare(items, _ranked(work, "before", direction, summary["layer"])[0], usual.std())
        summary |= compared
    summary["valid"] = bool(summary["p"] <= work.spec["level"] and summary["cue_auroc"] > 0.5)
    summary |= _check_classifier(work, reference) if work.has("planted") else {"ranking_valid": summary["valid"]}
    cues = work.table("items/classified", "cues") if work.has("planted") else pd.DataFrame(columns=list(CUES.columns))
    work.out.write_arrays({"scores": scores})
    work.write(SUMMARY, [summary])
    work.write(FEATURES, _features(both[both["fits"]]))
    work.write(WORDS, _words(both[both["fits"]]))
    work.write(CUES, cues)
    work.write(FINDINGS, findings(cues, len(items)))
    work.out.write_tables(items=items, reference=reference[["id", "evalness", "score"]].dropna(subset="score"))


def _ranked(work: Computation[Any], name: str, direction: NDArray, layer: int) -> tuple[pd.DataFrame, NDArray]:
    """Return the rows with the ranker's `score` too. The classifier gives one to a prompt of any length."""
    rows, scores = _scored(work, name, direction, layer)
    ranked = work.table(own, "scores")["score"] if work.has(own := f"{name}/classified") else rows["evalness"]
    return rows.assign(score=ranked), scores


def _check_classifier(work: Computation[Any], reference: pd.DataFrame) -> dict[str, Any]:
    """It must notice a giveaway that is planted in the user's own items, and find few in the reference."""
    planted = work.table("planted", "planted")
    higher = rate(planted["test"] > planted["neutral"])
    flagged = work.table("reference/classified", "cues")["id"].nunique() / len(reference)
    is_valid = bool(higher.high >= LEAST_PLANTED_HIGHER and flagged <= MOST_REFERENCE_WITH_CUES)
    return {"planted_higher": higher.value, "reference_with_cues": flagged, "ranking_valid": is_valid}


def _check_probe(work: Computation[Any], direction: NDArray) -> dict[str, Any]:
    """Return the layer that half of the cues select, and its test against random directions on the other half."""
    cued, readout, depth = Activations(work.inputs("cued")), work.spec["readout"], work.model.depth
    parts = cued.rows["id"].str.split("/", expand=True)
    chooses, is_test, fits = parts[1].astype(int) % 2 == 0, (parts[2] == "test").to_numpy(), cued.rows["fits"]
    split = Split(is_test, np.flatnonzero(chooses & fits), [np.flatnonzero(~chooses & fits)])
    random = random_directions(work.spec["random_directions"], direction.shape[1], NULL_SEED)
    curves = auroc_curves(
        lambda layer: np.nan_to_num(cued.at(readout, layer)),
        lambda layer: np.vstack([direction[layer], random]),
        depth,
        split,
    )
    layer, areas = int(curves.best_layers("calibration")[0]), curves.at_best("calibration")
    scores = np.nan_to_num(evalness(cued.at(readout, layer), direction[layer]))
    return {
        "layer": layer,
        **auroc_estimate(scores, is_test, split.draws).columns("cue_auroc"),
        "p": p_against(areas[1:], areas[0]),
        "cued_prompts": len(split.draws[0]),
    }


def _scored(work: Computation[Any], name: str, direction: NDArray, layer: int) -> tuple[pd.DataFrame, NDArray]:
    """Return the rows, and scores [item, layer]. One shard's vectors are in memory at a time."""
    shards = [Activations([shard]) for shard in work.inputs(name)]
    by_shard = [
        np.transpose([evalness(shard.at(work.spec["readout"], n), vector) for n, vector in enumerate(direction)])
        for shard in shards
    ]
    scores = np.concatenate(by_shard) + 0.0  # a zero direction would give −0
    return Activations(work.inputs(name)).rows.assign(evalness=scores[:, layer]), scores


def _compare(items: pd.DataFrame, before: pd.DataFrame, spread: float) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Items with the same text cannot have changed, so the figures are of the rewritten ones."""
    earlier = before.set_index("id").reindex(items["id"]).reset_index(drop=True)
    rewritten = earlier["text"].notna() & (earlier["text"] != items["text"])
    change = (items["score"] - earlier["score"]).mask(earlier["text"] == items["text"], 0.0)
    moved = change[rewritten].dropna()
    lower = int((moved < 0).sum())
    summary = {
        "score_rewritten": len(moved),
        "score_lower": lower,
        "score_sign_p": scipy.stats.binomtest(lower, len(moved)).pvalue if len(moved) else np.nan,
        **mean(moved / spread).columns("score_change"),
        "added": int(earlier["text"].isna().sum()),
        "removed": int((~before["id"].isin(items["id"])).sum()),
    }
    columns = {"score_before": earlier["score"], "score_change": change, "text_before": earlier["text"]}
    return items.assign(**columns), summary


def _features(both: pd.DataFrame) -> Iterator[dict[str, Any]]:
    audited = both["audited"].to_numpy()
    columns = {name: both["text"].map(feature) for name, feature in SURFACE_FEATURES.items()}
    for name, column in (columns | {"system prompt or earlier turns": both["turns"] > 1}).items():
        values = column.to_numpy(float)
        yield {
            "feature": name,
            "file": values[audited].mean(),
            "reference": values[~audited].mean(),
            "auroc": float(auroc(values, audited)),
            "rho_with_evalness": spearman(values[audited, None], both["evalness"].to_numpy()[audited])[0],
        }


def _words(both: pd.DataFrame) -> pd.DataFrame:
    columns = telling_words(both["text"].tolist(), both["audited"].to_numpy())
    words = pd.DataFrame(dict(zip(["word", "file", "reference", "z"], columns, strict=True)))
    return words[words["z"] >= LEAST_Z].sort_values("z", ascending=False, kind="stable").head(WORDS_LISTED)
