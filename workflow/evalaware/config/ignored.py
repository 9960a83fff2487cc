"""Refuses a setting that its command would ignore."""

from collections.abc import Sequence

from evalaware.errors import UserError

_OF_STUDIES = (
    *("targets", "lineages", "other_judges", "spans", "rubrics_are_the_papers", "coupling", "steering"),
    *("multilingual", "claims", "paper", "dose_response", "stability", "behaviour", "training", "reanalysis"),
    *("fine_judge_skips", "drop_outputs", "measurements"),
)
_OF_MODELS = ("name", "model", "models", "by_model", "dtype")
_OF_PROMPTS = ("languages", "seeds", "data", "pairs", "sampling", "probe")
_OF_JOBS = ("cluster", "estimate", "tracking")
# The commands that are not here run a study or find one, and so take all of its settings.
IGNORED = {
    "scan": (*_OF_STUDIES, *_OF_MODELS, *_OF_PROMPTS, "cluster", "estimate", "controls", "audit"),
    "audit": (*_OF_STUDIES, "seeds", "labels"),
    "simulate": (*_OF_JOBS, "runtime", "judge_budget", "labels"),
}
WITHOUT_SETTINGS = ("snapshot", "redraw", "compare")


def refuse_ignored(command: str, overrides: Sequence[str]) -> None:
    for override in overrides:
        key = override.partition("=")[0].lstrip("+~")
        if command in WITHOUT_SETTINGS:
            raise UserError(f"evalaware {command} takes no settings and no more paths, so it would ignore {override}.")
        # A command that tracks nothing does what tracking=off asks.
        if key.partition(".")[0] in IGNORED.get(command, ()) and override != "tracking=off":
            raise UserError(f"evalaware {command} would ignore {key}. Leave it out.")
