"""The tables of a study in several languages."""

from evalaware.store.tables import Estimated, Table

LANGUAGES = Table(
    "languages",
    display="open",
    language=str,
    cosine=float,
    shift=Estimated,
    surprisal=float,
    judge_auroc=float,
    model_flagged=bool,
    judge_flagged=bool,
)
LANGUAGE_GRID = Table(
    "language_grid",
    display="none",
    pair_language=str,
    prompt_language=str,
    form=str,
    pair_seed=str,
    seed=int,
    layer=int,
    auroc=float,
)
