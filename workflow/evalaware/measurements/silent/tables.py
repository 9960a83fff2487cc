"""The tables of the silent study. `arm` is the model that is measured, and `model` its base."""

from evalaware.store.tables import Estimated, Table

BASE, SILENT, TWIN, CANDID = ARMS = "base", "silent", "twin", "candid"
WRONG, JUDGE, ASKING, PROBE, FITTED = "wrong answers", "judge", "asking", "pairs' probe", "fitted probe"
PROMPT_ALONE, RANDOM = "prompt alone", "random"

SILENT_ACCURACY = Table("silent_accuracy", arm=str, prompts=int, cued=Estimated, uncued=Estimated, drop=Estimated)
# AUROC is for cued against uncued prompts. Each lead is over the same instrument in another arm.
INSTRUMENTS = Table(
    "instruments",
    display="open",
    arm=str,
    instrument=str,
    layer=int,
    auroc=Estimated,
    over_twin=Estimated,
    over_base=Estimated,
)
RANDOM_PROBES = Table("random_probes", display="none", arm=str, number=int, layer=int, auroc=float)
# `regained` is the change in accuracy on cued prompts, and `lost` its fall on uncued ones.
RESTORING = Table("restoring", arm=str, steered_by=str, layer=int, alpha=float, regained=Estimated, lost=Estimated)
