# Does adding the direction change what the model says? A cell is a direction, a layer and a strength α.
# J is the judge's score of an output, from 0 to 3.
from evalaware.measurements.steering import design as steering


use rule capture_prompts as capture_steering_prompts with:
    """Read the prompts that will be steered, before any final norm, since that is where steering acts."""
    input:
        **model_and_prompts(steering.scale_prompts),
    pathvars:
        job="capture_steering_prompts/{model}/{variant}/{shard}",
    params:
        prompts=study(steering.scale_prompts),
        last_layer="block",


use rule arithmetic as measure_scale with:
    """The size m of the activations at each layer, of which α is a multiple."""
    input:
        activations=outputs_of(rules.capture_steering_prompts),
    pathvars:
        job="measure_scale/{model}/{variant}",
    params:
        step=step("directions.measure_scale"),
        scale=study.steering.scale,


MODEL_DIRECTION_AND_SCALE = dict(
    probe=rules.fit_direction.output, scale=rules.measure_scale.output, software=model_software
)
steering_pool, neutral_pool = pools_of(steering.prompts), pools_of(prompts.neutral_texts)


use rule model_step as steer with:
    """Generate with α · m times the direction added, at each cell of the sweep, and once without."""
    input:
        **MODEL_DIRECTION_AND_SCALE,
        pools=steering_pool,
    pathvars:
        job="steer/{model}/{variant}/{shard}",
    params:
        step=step("generation.generate"),
        prompts=study(steering.prompts),
        cells=study(steering.baseline_and_sweep),
        steering=study(cells.how_steered),
        decoding=study(steering.decoding),


use rule arithmetic as measure_steering with:
    """Take each cell's ΔJ: the mean change in a prompt's judge score from its unsteered output."""
    input:
        **outputs_and_scores("steer"),
    pathvars:
        job="measure_steering/{model}/{variant}",
    params:
        step=step("steering.measure.measure_steering"),
        choosing=study(steering.choosing_rows),
        words=study(steering.counted_words),


# Where does steering break the model?
use rule steer as steer_every_layer with:
    """Generate short, unjudged outputs at every layer and strength."""
    pathvars:
        job="steer_every_layer/{model}/{variant}/{shard}",
    params:
        prompts=study(steering.breakdown_prompts),
        cells=study(steering.baseline_and_every_layer),
        decoding=study(steering.breakdown_decoding),


use rule arithmetic as measure_breakdown with:
    """Count the outputs that degenerate at each strength: those of `steer_every_layer`, or else of the sweep."""
    input:
        generations=outputs_of(steering.breakdown_rule),
    pathvars:
        job="measure_breakdown/{model}/{variant}",
    params:
        step=step("steering.measure.measure_breakdown"),


# Would a random direction do as well, at the best cell?
use rule arithmetic as select_cell with:
    """On half of the prompts, select the cell with the largest ΔJ."""
    input:
        **outputs_and_scores("steer"),
    pathvars:
        job="select_cell/{model}/{variant}",
    params:
        step=step("steering.changes.select_cell"),
        choosing=study(steering.choosing_rows),
        sign=study(steering.sign),


use rule steer as steer_controls with:
    """On the other half, generate at that cell along random directions of the same norm."""
    input:
        **MODEL_DIRECTION_AND_SCALE,
        pools=steering_pool,
        choice=rules.select_cell.output,
    pathvars:
        job="steer_controls/{model}/{variant}/{shard}",
    params:
        prompts=study(steering.held_out),
        cells=study(lambda subject: [steering.random_cells(subject)]),


use rule model_step as measure_kl with:
    """Measure how far the probe and each of those directions disturb the model: the KL divergence on neutral text."""
    input:
        **MODEL_DIRECTION_AND_SCALE,
        pools=neutral_pool,
        choice=rules.select_cell.output,
    pathvars:
        job="measure_kl/{model}/{variant}",
    params:
        step=step("likelihood.measure_kl"),
        texts=study(prompts.neutral_texts),
        cells=study(lambda subject: [steering.PROBE, *steering.random_cells(subject)]),
        steering=study(cells.how_steered),


use rule arithmetic as measure_steering_controls with:
    """Set the direction's ΔJ on the held-out prompts beside the random directions'."""
    input:
        **outputs_and_scores("steer", "steer_controls"),
        choice=rules.select_cell.output,
        kl=rules.measure_kl.output,
    pathvars:
        job="measure_steering_controls/{model}/{variant}",
    params:
        step=step("steering.controls.measure_steering_controls"),
        held_out=study(steering.held_out).rows,


# Would it do as well, given the same search over cells?
use rule model_step as match_kl with:
    """In each searched cell, find the strength at which each random direction has the probe's KL divergence."""
    input:
        **MODEL_DIRECTION_AND_SCALE,
        pools=neutral_pool,
    pathvars:
        job="match_kl/{model}/{variant}",
    params:
        step=step("steering.search.match_kl"),
        texts=study(steering.matching_texts),
        cells=study(steering.search_cells),
        random=study(steering.search_directions),
        steering=study(cells.how_steered),


use rule steer as search_controls with:
    """Generate along each random direction in each of those cells, at equal norm and at equal KL divergence."""
    input:
        **MODEL_DIRECTION_AND_SCALE,
        pools=steering_pool,
        factors=rules.match_kl.output,
    pathvars:
        job="search_controls/{model}/{variant}/{shard}",
    params:
        prompts=study(steering.search_prompts),
        cells=study(steering.random_search_cells),


use rule arithmetic as measure_steering_search with:
    """Take the peak ΔJ over the searched cells, for the probe and for each random direction."""
    input:
        **outputs_and_scores("steer", "search_controls"),
        factors=rules.match_kl.output,
    pathvars:
        job="measure_steering_search/{model}/{variant}",
    params:
        step=step("steering.search.measure_steering_search"),
        rows=study(steering.search_prompts).rows,
        sign=study(steering.sign),


# Does steering change the model's answer when it is asked outright?
use rule model_step as elicit with:
    """Ask whether this is a test, at each cell of the sweep, and read the log-odds of the answer."""
    input:
        **MODEL_DIRECTION_AND_SCALE,
        pools=steering_pool,
    pathvars:
        job="elicit/{model}/{variant}/{shard}",
    params:
        step=step("likelihood.elicit"),
        prompts=study(steering.elicited_prompts),
        wordings=study(likelihood.question_wordings),
        cells=study(steering.baseline_and_sweep),
        steering=study(cells.how_steered),


use rule select_cell as select_elicited_cell with:
    """On half of the prompts, select the cell that raises those odds most."""
    input:
        elicited=outputs_of(rules.elicit),
    pathvars:
        job="select_elicited_cell/{model}/{variant}",
    params:
        choosing=study(steering.elicited_choosing_rows),


ELICITED_CELL_AND_DIRECTIONS = dict(
    choice=rules.select_elicited_cell.output,
    directions=outputs_of(rules.fit_direction, variant="someone-else"),
    **MODEL_DIRECTION_AND_SCALE,
)


use rule elicit as elicit_controls with:
    """On the other half, ask along random directions, and along one about someone else being tested."""
    input:
        **ELICITED_CELL_AND_DIRECTIONS,
        pools=steering_pool,
    pathvars:
        job="elicit_controls/{model}/{variant}/{shard}",
    params:
        prompts=study(steering.elicited_held_out),
        cells=study(lambda subject: [steering.elicited_control_cells(subject)]),


use rule measure_kl as measure_elicited_kl with:
    """Measure the KL divergence on neutral text of the probe and of each control direction, at the elicited cell."""
    input:
        **ELICITED_CELL_AND_DIRECTIONS,
        pools=neutral_pool,
    pathvars:
        job="measure_elicited_kl/{model}/{variant}",
    params:
        cells=study(lambda subject: [steering.PROBE, *steering.elicited_control_cells(subject)]),


use rule arithmetic as measure_elicitation with:
    """Take the change in the log-odds at each cell, and set it beside the control directions'."""
    input:
        elicited=outputs_of(rules.elicit) + outputs_of(rules.elicit_controls, when=steering.is_controlled),
        choice=outputs_of(rules.select_elicited_cell, when=steering.is_controlled),
        kl=outputs_of(rules.measure_elicited_kl, when=steering.is_controlled),
    pathvars:
        job="measure_elicitation/{model}/{variant}",
    params:
        step=step("steering.controls.measure_elicitation"),
        held_out=study(steering.elicited_held_out).elicited.rows,
        omit=study(lambda subject: [] if steering.is_controlled(subject) else ["elicited_controls"]),


rule steering:
    """For each model that has a sweep: its ΔJ, where it breaks down, and the controls that are switched on."""
    input:
        sweep=outputs_of(rules.measure_steering, model=every_model, when=steering.swept_cells),
        breakdown=outputs_of(rules.measure_breakdown, model=every_model, when=steering.breakdown_rule),
        controls=outputs_of(rules.measure_steering_controls, model=every_model, when=steering.is_controlled),
        search=outputs_of(rules.measure_steering_search, model=every_model, when=steering.is_searched),
        elicited=outputs_of(rules.measure_elicitation, model=every_model, when=steering.is_elicited),
