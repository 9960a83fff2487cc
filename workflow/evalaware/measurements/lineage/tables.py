"""Cosines between stages. `later` is the least among the later stages, and `first` the greatest with the first."""

from evalaware.store.tables import Estimated, Table

STAGE_COSINES = Table("stage_cosines", display="none", first=str, second=str, layer=int, cosine=Estimated)
STAGE_STABILITY = Table(
    "stage_stability",
    needs="a lineage of at least three stages",
    layer=int,
    later=Estimated,
    first=Estimated,
    gap=Estimated,
)
# On the cells that all stages share. The last three are on held-out prompts, and the leads are paired by prompt.
STAGE_STEERING = Table(
    "stage_steering",
    needs="a comparison of the stages' steering on the cells of negative α that they share",
    stage=str,
    cells=int,
    responsive_layers=int,
    peak=Estimated,
    held_out=Estimated,
    over_previous=Estimated,
    over_first=Estimated,
)
