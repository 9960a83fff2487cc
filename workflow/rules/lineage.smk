# How does the direction change over training?
from evalaware.measurements.lineage import design as lineage


use rule arithmetic as compare_stages with:
    """Take the cosines between the stages' directions, at the last stage's best layer."""
    input:
        directions=outputs_of(rules.fit_direction, model=lineage.stages),
        probes=outputs_of(rules.score_probes, model=lambda subject: lineage.stages(subject)[-1]),
    pathvars:
        job="compare_stages/{lineage}/{variant}",
    params:
        step=step("lineage.measure.compare_stages"),
        stages=study(lineage.stages),
        omit=study(lambda subject: [] if len(lineage.stages(subject)) > 2 else ["stage_stability"]),


use rule arithmetic as compare_steering with:
    """On the cells that all stages share, compare their ΔJ prompt by prompt."""
    input:
        **outputs_and_scores("steer", model=lineage.stages),
    pathvars:
        job="compare_steering/{lineage}/{variant}",
    params:
        step=step("lineage.steering.compare_steering"),
        stages=study(lineage.stages),
        cells=study(lineage.cells),
        choosing=study(steering.choosing_rows),


rule lineage:
    """For each lineage: how the direction, and the effect of steering, differ between its stages."""
    input:
        directions=outputs_of(rules.compare_stages, lineage=lineage.every_lineage),
        steering=outputs_of(rules.compare_steering, lineage=lineage.every_lineage, when=lineage.cells),
