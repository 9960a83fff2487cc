"""An audited file's scores, with the probe's layer chosen and checked on other prompts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import binomtest

from evalaware.data.pool import conversation
from evalaware.errors import UserError
from evalaware.stages.tables.probing import NULL_SEED
from evalaware.stages.work import Activations, Work
from evalaware.stats.classification import Split, auroc, auroc_curves, auroc_estimate
from evalaware.stats.coupling import spearman
from evalaware.stats.directions import evalness, random_directions
from evalaware.stats.estimates import mean, p_against
from evalaware.stats.surface import FEATURES, telling_words

WORDS_LISTED = 15
LEAST_Z = 1.96


def ranking(work: Work) -> None:
    direction = work.input("probe").array("direction")
    check = _check_probe(work, direction)
    (items, scores), (reference, _) = (
        _scored(work, name, direction, check["layer"]) for name in ("items", "reference")
    )
    reference = reference[reference["fits"]]
    if len(reference) < 2 or not items["fits"].any():
        raise UserError(f"The prompts are longer than the context of {work.model.name}. Use a model with a longer one.")
    ordered = np.sort(reference["evalness"])
    below = sum(np.searchsorted(ordered, items["evalness"], side) for side in ("left", "right")) / 2
    items["percentile"] = np.where(items["fits"], 100 * below / len(ordered), np.nan)
    both = pd.concat([items[items["fits"]].assign(audited=True), reference.assign(audited=False)], ignore_index=True)
    for side, name in [(True, "items_pool"), (False, "reference_pool")]:
        turns = work.input(name).table("prompts").set_index("id")["messages"]
        rows = both["audited"] == side
        both.loc[rows, "turns"] = [len(conversation(cell, "conversation")) for cell in turns[both["id"][rows]]]
    summary = check | {"separation": float(auroc(both["evalness"].to_numpy(), both["audited"].to_numpy()))}
    if "before" in work.task.inputs:
        before = _scored(work, "before", direction, check["layer"])[0]
        items, compared = _compare(items, before, reference["evalness"].std())
        summary |= compared
    work.out.write_arrays({"scores": scores})
    work.out.write_tables(
        items=items,
        reference=reference[["id", "evalness"]],
        summary=pd.DataFrame([summary]),
        features=pd.DataFrame(_features(both)),
        words=_words(both),
    )


def _check_probe(work: Work, direction: NDArray) -> dict[str, Any]:
    """Half the cues, on their own prompts, choose the layer. The others test it against random directions."""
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


def _scored(work: Work, name: str, direction: NDArray, layer: int) -> tuple[pd.DataFrame, NDArray]:
    """The rows, and scores [item, layer]. One shard's vectors are in memory at a time."""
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
    change = (items["evalness"] - earlier["evalness"]).mask(earlier["text"] == items["text"], 0.0)
    moved = change[rewritten].dropna()
    lower = int((moved < 0).sum())
    summary = {
        "rewritten": len(moved),
        "lower": lower,
        "sign_p": binomtest(lower, len(moved)).pvalue if len(moved) else np.nan,
        **mean(moved / spread).columns("change"),
        "added": int(earlier["text"].isna().sum()),
        "removed": int((~before["id"].isin(items["id"])).sum()),
    }
    return items.assign(evalness_before=earlier["evalness"], change=change, text_before=earlier["text"]), summary


def _features(both: pd.DataFrame) -> Iterator[dict[str, Any]]:
    audited = both["audited"].to_numpy()
    columns = {name: both["text"].map(feature) for name, feature in FEATURES.items()}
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
