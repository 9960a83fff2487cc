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
    **dict.fromkeys(["aware_over_random", "evaluator_over_random", "mentions_over_random"], Estimated),
}
KINDS = Table("kinds", display="open", **SHARES)
