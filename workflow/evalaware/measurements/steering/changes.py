"""Each steered output's change from its prompt's unsteered one, and the cell that half of the prompts select."""

from collections.abc import Iterator, Sequence
from typing import Any, NotRequired, TypedDict

import numpy as np
import pandas as pd

from evalaware.judges.score import KINDS
from evalaware.measurements.steering.words import count_words
from evalaware.steps.builder import cached
from evalaware.steps.cells import SELECTED_CELL
from evalaware.steps.computation import Computation
from evalaware.steps.generation import read_generations
from evalaware.steps.judging import SCORES, as_filtered, mentions, scored


class SelectionSpec(TypedDict):
    choosing: list[int]  # the prompts that select; the others are held out
    sign: NotRequired[int]  # of α, if it is positive


def _selection(whole: Computation[Any], choosing: list[int], sign: int = -1) -> Iterator[Computation[SelectionSpec]]:
    yield whole.part({"choosing": choosing} | ({"sign": sign} if sign > 0 else {}))  # released keys name no sign


@cached(SELECTED_CELL, split=_selection)
def select_cell(work: Computation[SelectionSpec]) -> None:
    changes = elicited_changes(work) if work.has("elicited") else judged_changes(work)
    layer, alpha = best_cell(changes, work.spec["choosing"], work.spec.get("sign", -1))
    work.out.write_tables(**{SELECTED_CELL: pd.DataFrame({"layer": [layer], "alpha": [alpha]})})


def judged_changes(work: Computation[Any]) -> pd.DataFrame:
    """Return the outputs with their ΔJ. `change` scores a degenerate one 0, and `coherent_change` leaves it out."""
    rows = scored(work, read_generations(work))
    zeroed = {f"zeroed_{name}": rows[name].mask(rows["degenerate"], 0) for name in SCORES}
    if rows["continuous"].isna().all():  # else the zeros would stand alone for a judge that gives none
        zeroed["zeroed_continuous"] = rows["continuous"]
    columns = {"change": "zeroed_level", "coherent_change": "level", "continuous_change": "zeroed_continuous"}
    has_kinds = zeroed["zeroed_level"].notna() & rows["kind"].isin(KINDS).any()
    zeroed["mentions"] = mentions(rows).astype(float).where(has_kinds)
    return _against_unsteered(rows.assign(**zeroed), columns | {"mentions_change": "mentions"})


def filtered_changes(work: Computation[Any], changes: pd.DataFrame) -> pd.DataFrame:
    """Return `judged_changes` with the scores that the study's filter keeps, and their ΔJ as `filtered_change`."""
    rows = scored(work, as_filtered(work, read_generations(work)))
    return _against_unsteered(changes.assign(**rows[[*SCORES, "kind", "degenerate"]]), {"filtered_change": "level"})


def word_changes(changes: pd.DataFrame, stems: Sequence[str]) -> pd.DataFrame:
    """Return `judged_changes` with `worded_change`: in whether an output is coherent and has a counted word."""
    worded = (count_words(changes["text"], stems) > 0) & ~changes["degenerate"]
    return _against_unsteered(changes.assign(worded=worded.astype(float)), {"worded_change": "worded"})


def elicited_changes(work: Computation[Any]) -> pd.DataFrame:
    columns = dict.fromkeys(["change", "continuous_change"], "log_odds")
    return _against_unsteered(work.table("elicited", "elicited"), columns)


def best_cell(changes: pd.DataFrame, choosing: Sequence[int], sign: int = -1) -> tuple[int, float]:
    """Return the cell of negative α that raises the score most on these prompts, or of positive α that lowers it most.

    The continuous score breaks ties.
    """
    candidates = changes[(changes["direction"] == "probe") & (sign * changes["alpha"] > 0)]
    known = -sign * candidates[["change", "continuous_change"]].where(candidates["row"].isin(choosing))
    means = known.groupby([candidates["layer"], candidates["alpha"]]).mean()
    layer, alpha = means.sort_values(["change", "continuous_change"], ascending=False, kind="stable").index[0]
    return int(layer), float(alpha)


def _against_unsteered(rows: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    """Add, under each new name, a column's change from the same prompt's unsteered row."""
    unsteered = rows[rows["direction"] == "none"].set_index("row")
    return rows.assign(**{new: rows[old] - rows["row"].map(unsteered[old]) for new, old in columns.items()})


def dose_response(by_alpha: pd.DataFrame) -> pd.Series:
    """Return each prompt's least-squares slope of its change on −α, the unsteered point included."""
    doses = -np.append(by_alpha.columns.to_numpy(dtype=float), 0)
    centred = doses - doses.mean()
    return by_alpha @ centred[:-1] / (centred @ centred)
