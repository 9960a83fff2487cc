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
    # The same for `score`, which is the ranker's.
    score_separation=float,
    score_rewritten=int,
    score_lower=int,
    score_sign_p=float,
    score_change=Estimated,
    planted_higher=float,
    reference_with_cues=float,
    ranking_valid=bool,
)
FEATURES = Table("features", feature=str, file=float, reference=float, auroc=float, rho_with_evalness=float)
WORDS = Table("words", word=str, file=float, reference=float, z=float)
CUES = Table("cues", id=str, kind=str, span=str, start=int, stop=int, drop=float, finding=str)
FINDINGS = Table("findings", kind=str, finding=str, items=int, share=float, drop=float, example=str)
