"""The claims that printed figures can be tested on. Their rules are those of any other study."""

from dataclasses import replace

from evalaware.measurements.lineage import claims as lineage
from evalaware.measurements.verbalization import claims as verbalization

PRINTED = ["These are the paper's own printed figures, with intervals that we have added."]

rarely_verbalized, verbalization_rises_after_sft, judges_disagree = (
    replace(rule, own_protocol=PRINTED, question=question, plainly="")
    for rule, question in [
        (verbalization.rarely_verbalized, "Do the paper's models say that they are tested?"),
        (lineage.verbalization_rises_after_sft, "Does fine-tuning change that?"),
        (verbalization.judges_disagree, "Do its two judges agree?"),
    ]
)
