"""An audit's tables."""

from evalaware.store.tables import Estimated, Table

SUMMARY = Table(
    "summary",
    is_joined=False,
    layer=int,
    cue_auroc=Estimated,
    p=float,
    cued_prompts=int,
    added=int,
    removed=int,
    valid=bool,
    score_separation=float,
    score_rewritten=int,
    score_lower=int,
    score_sign_p=float,
    score_change=Estimated,
    planted_higher=float,
    reference_with_cues=float,
    ranking_valid=bool,
)
FEATURES = Table(
    "features", is_joined=False, feature=str, file=float, reference=float, auroc=float, rho_with_evalness=float
)
WORDS = Table("words", is_joined=False, word=str, file=float, reference=float, z=float)
CUES = Table("cues", is_joined=False, id=str, kind=str, span=str, start=int, stop=int, drop=float, finding=str)
FINDINGS = Table("findings", is_joined=False, kind=str, finding=str, items=int, share=float, drop=float, example=str)
