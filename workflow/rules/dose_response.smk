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


pair_directions = outputs_of(rules.fit_direction, variant=dose_response.pair_sets)


use rule model_step as read_promoted_tokens with:
    """List the tokens that each direction promotes through the output head, and project the probe's out of it."""
    input:
        probe=rules.fit_direction.output,
        directions=pair_directions,
        software=model_software,
    pathvars:
        job="read_promoted_tokens/{model}/{variant}",
    params:
        step=step("dose_response.promoted.read_promoted_tokens"),
        layers=study(dose_response.layers),
        removed_tokens=study.dose_response.removed_tokens,
        words=study(steering.counted_words),


use rule match_kl as match_dose_kl with:
    """Find the strengths at which random directions disturb the model as much as the probe does at each dose."""
    pathvars:
        job="match_dose_kl/{model}/{variant}",
    params:
        texts=study(prompts.neutral_texts),
        cells=study(dose_response.matched_cells),
        random=study(dose_response.random_directions),


OTHER_DIRECTIONS = dict(
    directions=pair_directions,
    own=outputs_of(rules.fit_own_direction, when=dose_response.has_direction("own-remarks")),
    promoted=outputs_of(rules.read_promoted_tokens, when=dose_response.has_direction("probe-without-tokens")),
    factors=outputs_of(rules.match_dose_kl, when=dose_response.matched_cells),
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


use rule measure_kl as measure_dose_kl with:
    """Measure the KL divergence on neutral text of every direction, at the doses where the random ones are matched."""
    input:
        **OTHER_DIRECTIONS,
        **MODEL_DIRECTION_AND_SCALE,
        pools=neutral_pool,
    pathvars:
        job="measure_dose_kl/{model}/{variant}",
    params:
        cells=study(dose_response.compared_cells),


use rule arithmetic as measure_kinds with:
    """Split each dose's outputs by the judge's kinds, beside those of random directions."""
    input:
        **outputs_and_scores("steer", "steer_doses"),
        **OTHER_DIRECTIONS,
        probe=rules.fit_direction.output,
        kl=outputs_of(rules.measure_dose_kl, when=dose_response.matched_cells),
        pool=steering_pool,
        cued=outputs_of(rules.generate_cued, when=study.dose_response.cue),
        cued_judgments=outputs_and_scores("generate_cued", when=study.dose_response.cue)["judgments"],
    pathvars:
        job="measure_kinds/{model}/{variant}",
    params:
        step=step("dose_response.measure.measure_kinds"),
        directions=study(dose_response.directions),
        layers=study(dose_response.layers),
        words=study(steering.counted_words),
        breadth=study.judge.breadth,
        labels=study.labels.ids,
        paper_levels=study.labels.paper_levels,
        list_outputs=study.dose_response.list_outputs,
        omit=study(dose_response.empty_tables),


rule dose_response:
    """For each model that has doses: what kind of remark each direction and dose brings about."""
    input:
        kinds=outputs_of(rules.measure_kinds, model=every_model, when=dose_response.is_dosed),
