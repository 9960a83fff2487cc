"""The claims that printed figures can be tested on. Their rules are those of any other study."""

from dataclasses import replace

from evalaware.measurements.lineage import claims as lineage
from evalaware.measurements.verbalization import claims as verbalization

PRINTED = ["These are the paper's own printed figures, with intervals that we have added."]

rarely_verbalized = replace(verbalization.rarely_verbalized, own_protocol=PRINTED)
verbalization_rises_after_sft = replace(lineage.verbalization_rises_after_sft, own_protocol=PRINTED)
judges_disagree = replace(verbalization.judges_disagree, own_protocol=PRINTED)
