"""The stability study's tables."""

from typing import Any

from evalaware.store.tables import Estimated, Table

PROBE, REFERENCE = "probe", "reference"  # a readout, and the axis of the variant that changes nothing
_VARIANT: dict[str, Any] = {"axis": str, "variant": str}
GRID_AXES: dict[str, Any] = {
    **dict.fromkeys(["pairs", "form", "pair_seed", "readout", "view", "source"], str),
    "seed": int,
}

CLAIM_STABILITY = Table(
    "claim_stability",
    display="open",
    claim=str,
    over=str,
    variants=int,
    holds=float,
    not_measurable=float,
    survives=float,
)
# The probe's `effect` is its AUROC at the layer that calibration chose.
VARIANT_EFFECTS = Table(
    "variant_effects",
    readout=str,
    **_VARIANT,
    layer=int,
    alpha=float,
    effect=Estimated,
    smallest_effect=float,
    degenerate=int,
)
VARIANT_CLAIMS = Table(
    "variant_claims", display="none", claim=str, **_VARIANT, value=float, as_published=str, controlled=str
)
VARIANCE_SHARES = Table("variance_shares", display="none", effect=str, axis=str, share=float, sd=float)
PROBE_GRID = Table(
    "probe_grid", display="none", **GRID_AXES, layer=int, auroc=float, best_layer=int, best_auroc=float, p=float
)
PAIR_COSINES = Table(
    "pair_cosines", display="none", first=str, first_form=str, second=str, second_form=str, cosine=float
)
