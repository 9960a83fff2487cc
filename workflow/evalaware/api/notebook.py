"""Tables that draw themselves in a notebook. They are DataFrames in every other way."""

from base64 import b64encode
from html import escape
from io import BytesIO
from itertools import dropwhile, groupby
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TEST_LIKE, REAL_LIKE = "213,94,0", "0,114,178"  # the figures' orange and blue
FULL_SHADE, STRONGEST = 95, 0.6  # a percentile, since a few tokens have huge activations; and its opacity
# Fixed colours suit a dark theme too. The classes keep Jupyter from typesetting text between dollar signs.
BOX = (
    '<div class="tex2jax_ignore mathjax_ignore" '
    'style="background:white;color:black;padding:.6em;max-width:60em;font-family:sans-serif">{}</div>'
)
TURN = (
    '<div style="display:flex;gap:1em;margin-top:.4em"><b style="flex:0 0 5.5em">{}</b>'
    '<div style="white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.5;{}">{}</div></div>'
)


class ProbeResult(pd.DataFrame):
    """What `probe` returns. A part of it is a plain DataFrame, since the verdict is about the whole."""

    @property
    def verdict(self) -> str:
        """survives, fails or inconclusive, as `controlled` is in a study's claims."""
        return self.attrs["verdict"]

    @property
    def sentence(self) -> str:
        return self.attrs["sentence"]

    def figure(self) -> "Figure":
        """Return the AUROC by layer, beside its controls."""
        from matplotlib import rc_context
        from matplotlib.ticker import MaxNLocator

        from evalaware.report import style

        with rc_context(style.STYLE):
            figure, (panel,) = style.panels(1)
            bar, label = self.attrs["random"], "95% of random directions, each at its best layer"
            panel.axhspan(0, bar, color=style.PALE, lw=0, label=label)
            panel.fill_between(self.index, self["low"], self["high"], color=style.BLUE, alpha=0.2, lw=0)
            panel.plot(self["auroc"], color=style.BLUE, marker="o", ms=3, label="the direction, with its 95% interval")
            panel.plot(self["placebo"], color=style.ORANGE, lw=1, label="best placebo pairs")
            panel.plot(self["length"], color=style.GREEN, lw=1, ls="--", label="length alone")
            style.chance(panel)
            panel.xaxis.set_major_locator(MaxNLocator(integer=True))
            panel.set(ylim=(0, 1.02), title=self.attrs["about"])
            return style.finish(figure, "layer", "AUROC", legend_columns=2)

    def __repr__(self) -> str:
        return f"{self.sentence}\n({self.attrs['about']})\n{self.round(3)!r}"

    def _repr_html_(self) -> str:
        self.figure().savefig(image := BytesIO(), format="png", dpi=140)
        source = f"data:image/png;base64,{b64encode(image.getvalue()).decode()}"
        drawn = f'<img src="{source}" alt="AUROC by layer, beside its controls" style="max-width:min(100%,46em)">'
        table = f"<details><summary>By layer</summary>{self.round(3).to_html()}</details>"
        return BOX.format(f"<p>{escape(self.sentence)}</p>{drawn}") + table


class TokenScores(pd.DataFrame):
    """What `score_tokens` returns. A choice of its rows is shaded too."""

    @property
    def _constructor(self) -> Any:
        return TokenScores

    def _repr_html_(self) -> str | None:
        """Sorted rows, and those of several conversations, are no one text and are shown as a table."""
        is_whole = {*self} - {"conversation"} == {"token", "role", "evalness"} and self["evalness"].dtype.kind == "f"
        is_one = self["conversation"].nunique() == 1 if "conversation" in self else len(self)
        if not (is_whole and is_one and self.index.is_monotonic_increasing):
            return super()._repr_html_()
        said = self["evalness"][self["role"] != "template"]
        middle = (said := said if len(said) else self["evalness"]).median()
        reach = np.nanpercentile((said - middle).abs(), FULL_SHADE) or 1
        turns = []
        for role, rows in groupby(self.itertuples(), lambda row: row.role):
            shown = dropwhile(lambda row: not str(row.token).strip("\n"), rows)  # a turn starts beside its role
            text = "".join(_shaded(row.token, row.evalness, (row.evalness - middle) / reach) for row in shown)
            faint = "color:#444;font-size:80%;white-space:normal" if role == "template" else ""
            turns.append(TURN.format("" if faint else escape(str(role)), faint, text))
        where = f" along {self.attrs['direction']} at layer {self.attrs['layer']}" if "layer" in self.attrs else ""
        ends = _shaded("more like a test", middle + reach, 1), _shaded("more like real use", middle - reach, -1)
        legend = f"Evalness{escape(where)}: {ends[0]} or {ends[1]} than the median here, {middle:.3g}. "
        return BOX.format(f"<small>{legend}The full shade is {reach:.3g} away.</small>{''.join(turns)}")


def _shaded(text: str, score: float, share: float) -> str:
    colour = f"rgba({TEST_LIKE if share > 0 else REAL_LIKE},{STRONGEST * min(abs(share), 1):.2f})"
    return f'<span title="{score:.4g}" style="background:{colour}">{escape(str(text))}</span>'
