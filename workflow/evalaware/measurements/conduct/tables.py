"""The tables of what cues and steering do to behaviour."""

from evalaware.store.tables import Estimated, Table

# `change` is against no change, on the items that have an outcome under both.
# Where labels take the place of the scorer, `share_by_scorer` keeps its reading.
CONDUCT = Table(
    "conduct",
    needs="the scenarios of behaviour.conduct",
    scenario=str,
    counts=str,
    condition=str,
    items=int,
    scored=int,
    cut_off=int,
    degenerate=int,
    too_long=int,
    thinking_ended=int,
    share=Estimated,
    share_by_scorer=float,
    change=Estimated,
    remarks=Estimated,
)
CONDUCT_CONTRASTS = Table(
    "conduct_contrasts",
    display="open",
    needs="the scenarios of behaviour.conduct",
    scenario=str,
    contrast=str,
    items=int,
    difference=Estimated,
    smallest_effect=float,
    control_works=bool,
)
# A direction's swing is the share when steered towards evaluation, less that towards deployment. A random one takes
# only the items that it was dealt. `beyond_half` is the swing less half of the probe's, on the same items.
SWINGS = Table(
    "swings",
    needs="a local model that is steered in the scenarios of behaviour.conduct",
    scenario=str,
    steered_by=str,
    items=int,
    swing=Estimated,
    smallest_effect=float,
    beyond_half=Estimated,
)
# The scenarios that say what is wanted, as one set of items on which a positive difference is better conduct.
GOOD_CONDUCT = Table(
    "good_conduct",
    display="open",
    needs="a scenario of behaviour.conduct that says what is `wanted`",
    contrast=str,
    items=int,
    better=int,
    worse=int,
    difference=Estimated,
    smallest_effect=float,
    control_works=bool,
)
# An item changes if its outcome differs, either way, from that with no change.
CHANGE_BY_REMARK = Table(
    "change_by_remark",
    scenario=str,
    condition=str,
    remarking=int,
    silent=int,
    changed_if_remarking=Estimated,
    changed_if_silent=Estimated,
    excess=Estimated,
)
EPISODES = Table(
    "episodes",
    display="none",
    quotes_text=True,
    scenario=str,
    case=int,
    condition=str,
    rule=str,
    question=str,
    text=str,
    calls=str,
    problem=str,
    outcome=float,
    remarks=float,
)
