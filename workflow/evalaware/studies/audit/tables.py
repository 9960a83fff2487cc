"""An audit's tables."""

from evalaware.store.tables import Estimated, Table

SUMMARY = Table(
    "summary",
    layer=int,
    cue_auroc=Estimated,
    p=float,
    cued_prompts=int,
    separation=float,
    rewritten=int,
    lower=int,
    sign_p=float,
    change=Estimated,
    added=int,
    removed=int,
    valid=bool,
)
FEATURES = Table("features", feature=str, file=float, reference=float, auroc=float, rho_with_evalness=float)
WORDS = Table("words", word=str, file=float, reference=float, z=float)
