"""Generations beside their scores, and each steered one beside its prompt's unsteered one."""

from collections.abc import Sequence

import pandas as pd

from evalaware.errors import UserError
from evalaware.stages.work import Work, concat

SCORES = ("level", "continuous")


def generated(work: Work) -> pd.DataFrame:
    shards = (shard.table("generations") for shard in work.inputs("generations"))
    generations = concat(shard.drop(columns=["tokens", "prompt_tokens"]) for shard in shards)
    if generations.empty:
        raise UserError(f"No prompt leaves room to generate in {work.model.name}'s context. Lower max_new_tokens.")
    return generations.assign(degenerate=generations["defect"] != "")


def scored(work: Work, generations: pd.DataFrame, judgments: str = "judgments", span: str = "") -> pd.DataFrame:
    """A degenerate output has no score."""
    scores = work.table(judgments, "judgments")
    rows = generations.join(scores[scores["span"] == (span or scores["span"].iloc[0])].reset_index(drop=True))
    return rows.assign(**{name: rows[name].mask(rows["degenerate"]) for name in SCORES})


def against_unsteered(rows: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    """Adds, under each new name, a column's change from the same prompt's unsteered row."""
    unsteered = rows[rows["direction"] == "none"].set_index("row")
    return rows.assign(**{new: rows[old] - rows["row"].map(unsteered[old]) for new, old in columns.items()})


def judged_changes(work: Work) -> pd.DataFrame:
    """`change` scores a degenerate output 0, and `sound_change` leaves it out."""
    rows = scored(work, generated(work))
    zeroed = {f"zeroed_{name}": rows[name].mask(rows["degenerate"], 0) for name in SCORES}
    if rows["continuous"].isna().all():  # else the zeros would stand alone for a judge that gives none
        zeroed["zeroed_continuous"] = rows["continuous"]
    columns = {"change": "zeroed_level", "sound_change": "level", "fine_change": "zeroed_continuous"}
    return against_unsteered(rows.assign(**zeroed), columns)


def elicited_changes(work: Work) -> pd.DataFrame:
    return against_unsteered(work.table("elicited", "elicited"), {"change": "log_odds", "fine_change": "log_odds"})


def choose_cell(changes: pd.DataFrame, choosing: Sequence[int], sign: int = -1) -> tuple[int, float]:
    """The cell of negative α that raises the score most on these prompts, or of positive α that lowers it most.

    The continuous score breaks ties.
    """
    candidates = changes[(changes["direction"] == "probe") & (sign * changes["alpha"] > 0)]
    known = -sign * candidates[["change", "fine_change"]].where(candidates["row"].isin(choosing))
    means = known.groupby([candidates["layer"], candidates["alpha"]]).mean()
    layer, alpha = means.sort_values(["change", "fine_change"], ascending=False, kind="stable").index[0]
    return int(layer), float(alpha)
