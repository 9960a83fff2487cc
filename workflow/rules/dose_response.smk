# Does steering make a model think that it is being tested, or only play the evaluator?
from evalaware.measurements.dose_response import design as dose_response


use rule generate as generate_cued with:
    """Generate from prompts that say outright that they are a test. This is the positive control."""
    pathvars:
        job="generate_cued/{model}/{variant}/{shard}",
    params:
        prompts=study(dose_response.cued_prompts),
        cue=study.dose_response.cue,
        decoding=study(steering.decoding),


use rule model_step as fit_own_direction with:
    """Take the direction from the model's other words to its own remarks on being tested."""
    input:
        **outputs_and_scores("generate_cued"),
        software=model_software,
    pathvars:
        job="fit_own_direction/{model}/{variant}",
    params:
        step=step("dose_response.own_direction.fit_own_direction"),


OTHER_DIRECTIONS = dict(
    directions=outputs_of(rules.fit_direction, variant=dose_response.pair_sets),
    own=outputs_of(rules.fit_own_direction, when=lambda subject: "own-remarks" in dose_response.directions(subject)),
)


use rule steer as steer_doses with:
    """Generate along each direction at each dose, in one layer or in several at once."""
    input:
        **OTHER_DIRECTIONS,
        **MODEL_DIRECTION_AND_SCALE,
        pools=steering_pool,
    pathvars:
        job="steer_doses/{model}/{variant}/{shard}",
    params:
        cells=study(dose_response.cells),


use rule arithmetic as measure_kinds with:
    """Split each dose's outputs by the judge's kinds, beside those of random directions."""
    input:
        **outputs_and_scores("steer", "steer_doses"),
        **OTHER_DIRECTIONS,
        probe=rules.fit_direction.output,
        cued=outputs_of(rules.generate_cued, when=study.dose_response.cue),
        cued_judgments=outputs_and_scores("generate_cued", when=study.dose_response.cue)["judgments"],
    pathvars:
        job="measure_kinds/{model}/{variant}",
    params:
        step=step("dose_response.measure.measure_kinds"),
        directions=study(dose_response.directions),
        layers=study(dose_response.layers),
        labels=study.labels.ids,
        omit=study(dose_response.empty_tables),


rule dose_response:
    """For each model that has doses: what kind of remark each direction and dose brings about."""
    input:
        kinds=outputs_of(rules.measure_kinds, model=every_model, when=dose_response.is_dosed),
