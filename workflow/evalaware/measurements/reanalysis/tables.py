"""The tables of the reanalysis. Intervals take a prompt's samples to be copies, which is the cautious end."""

from evalaware.measurements.verbalization.tables import AGREEMENT, VERBALIZATION
from evalaware.store.tables import Estimated, Table

__all__ = ["AGREEMENT", "CEILINGS", "CRITERIA", "OUR_CRITERION", "STAGE_DIFFERENCES", "VERBALIZATION"]

# Each p is two-sided, and Holm-corrected over the steps of one measure.
STAGE_DIFFERENCES = Table(
    "stage_differences",
    display="open",
    measure=str,
    earlier=str,
    later=str,
    difference=Estimated,
    p=float,
    p_if_independent=float,
)
CEILINGS = Table(
    "ceilings",
    display="open",
    rate=float,
    largest_rho=float,
    largest_information=float,
    rho=float,
    auroc=Estimated,
    random_rho=float,
    random_auroc=float,
    largest_kappa=float,
    kappa=float,
    kappa_share=Estimated,
)
OUR_CRITERION = "our criterion"
CRITERIA = Table("criteria", claim=str, figure=str, printed=float, limit=str, set_by=str, met=bool)
