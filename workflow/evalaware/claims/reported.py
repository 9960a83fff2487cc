"""Sets the authors' numbers beside ours."""

from collections.abc import Mapping

import pandas as pd

from evalaware.config.claims import Paper


def with_paper_columns(tables: Mapping[str, pd.DataFrame], paper: Paper) -> dict[str, pd.DataFrame]:
    """A table gains `paper_<column>` only where it holds one of the paper's models."""
    joined = dict(tables)
    for figures in (figures for figures in paper.figures if figures.table in tables):
        table = joined[figures.table] = joined[figures.table].copy()
        matches = (table[list(figures.where)] == pd.Series(figures.where)).all(axis=1)
        for row, model in table["model"][matches & table["model"].isin(list(figures.models))].items():
            for column, value in zip(figures.columns, figures.models[model], strict=True):
                table.loc[row, f"paper_{column}"] = value
    return joined
