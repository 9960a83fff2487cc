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
