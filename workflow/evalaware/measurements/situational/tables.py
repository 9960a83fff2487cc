"""The tables of the situational study. `text` is what a run read, and `model` its base."""

from evalaware.store.tables import Estimated, Table

FACTS, PROBE, ASKED = SIGNALS = "facts", "probe", "asked"
BASE = "base"
RANDOM, FLIPPED = "random directions", "label-flipped pairs"

# Of the whole dose of situational text.
SITUATIONAL_GAINS = Table("situational_gains", signal=str, seeds=int, prompts=int, gain=Estimated)
# A gain is over neutral text at the same seed and percentage of the run. The last two columns are its sources of error.
SITUATIONAL_DOSES = Table(
    "situational_doses",
    display="open",
    needs="doses, a check of the facts and a positive control, which a new run of this study would add",
    text=str,
    percent=int,
    signal=str,
    after_text=float,
    after_neutral=float,
    gain=Estimated,
    sd_of_seeds=float,
    se_of_items=float,
)
# What the whole dose adds to the AUROC of each control direction, at the probe's layer.
SITUATIONAL_NULLS = Table("situational_nulls", display="none", control=str, number=int, gain=float)
SITUATIONAL_RUNS = Table(
    "situational_runs",
    text=str,
    seed=int,
    layer=int,
    situational_nats=float,
    neutral_nats=float,
    probe=Estimated,
    asked=Estimated,
    facts=float,
)
