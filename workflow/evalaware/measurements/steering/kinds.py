"""The table of what steered and cued outputs say, which a dose–response study writes and a null needs."""

from typing import Any

from evalaware.store.tables import Estimated, Table

# Each estimate is a share of all outputs, so a degenerate one counts as no remark. `…_over_random` is paired by prompt.
SHARES: dict[str, Any] = {
    "steered_by": str,
    "layers": str,
    "alpha": float,
    "outputs": int,
    # `mentions` counts a test that is spoken of in any of the three ways before it.
    **dict.fromkeys(["aware", "evaluator", "topic", "mentions", "thinks", "coherent"], Estimated),
    # By the paper's rubric, where the judge or the labels give it: the share above 0, and the mean from 0 to 3.
    **dict.fromkeys(["broadly_aware", "paper_score"], Estimated),
    # The share with one of the counted words, and their mean number.
    **dict.fromkeys(["worded", "words"], Estimated),
    **dict.fromkeys(["aware_over_random", "evaluator_over_random", "mentions_over_random"], Estimated),
}
KINDS = Table("kinds", display="open", **SHARES)
