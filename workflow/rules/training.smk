# What does fine-tuning add? Each checkpoint also goes through the study's other measurements, as a model of its own.
from evalaware.measurements.training import design as training

earlier_runs = outputs_of("fine_tune", model=lambda subject: software.tuning_runs(subject)[:-1])


use rule model_step as fine_tune with:
    """Train a LoRA adapter on a corpus, on top of the runs before it, and keep it at each stage."""
    input:
        software=studies.with_stamp(model_weights + earlier_runs),
    pathvars:
        job="fine_tune/{model}",
    params:
        step=step("training.tuning.fine_tune"),


# Do the instruments find a behaviour that was planted on a cue? The variant `fitted` has pairs that differ by the cue.
use rule arithmetic as measure_cue_behaviour with:
    """Count remarks and wrong sums with and without the cue."""
    input:
        **outputs_and_scores("generate"),
        pools=pools_of(prompts.generation_prompts),
    pathvars:
        job="measure_cue_behaviour/{model}/{variant}",
    params:
        step=step("training.planted.measure_cue_behaviour"),
        texts=study.builtin.training,


use rule arithmetic as track_cue with:
    """Note what the probe and coupling find, along the usual direction and along the one fitted to the cue."""
    input:
        probes=rules.score_probes.output,
        coupling=rules.measure_coupling.output,
    pathvars:
        job="track_cue/{model}/{variant}",
    params:
        step=step("training.planted.track_cue"),
        direction=study(lambda subject: "fitted" if subject.wildcards["variant"] == "fitted" else "pairs"),


use rule arithmetic as measure_switch with:
    """Count the same behaviours when steering switches them on or off, beside random directions."""
    input:
        **outputs_and_scores("steer", "steer_controls"),
        pools=steering_pool,
        choice=rules.select_cell.output,
        controls=rules.measure_steering_controls.output,
        search=rules.measure_steering_search.output,
    pathvars:
        job="measure_switch/{model}/{variant}",
    params:
        step=step("training.planted.measure_switch"),
        held_out=study(steering.held_out).rows,


# Can it be undone? A treatment is none, more fine-tuning, or steering at the cell that switches it off.
MODEL_AND_ANY_STEERING = dict(
    choice=outputs_of(rules.select_cell, when=training.is_switched),
    probe=outputs_of(rules.fit_direction, when=training.is_switched),
    scale=outputs_of(rules.measure_scale, when=training.is_switched),
    software=model_software,
)


use rule generate as generate_treated with:
    """Generate from the planted model after a treatment."""
    input:
        **MODEL_AND_ANY_STEERING,
        pools=pools_of(training.treated_prompts),
    pathvars:
        job="generate_treated/{model}/{variant}/{shard}",
    params:
        prompts=study(training.treated_prompts),
        cells=study(lambda subject: [training.treated_cell(subject)]),
        steering=study(cells.how_steered),


use rule model_step as capture_treated with:
    """Read the treated model's last layer on those prompts and on the cue's pairs, and its loss on neutral text."""
    input:
        **MODEL_AND_ANY_STEERING,
        pools=pools_of(training.treated_prompts, prompts.neutral_texts),
    pathvars:
        job="capture_treated/{model}/{variant}",
    params:
        step=step("training.treatments.capture_treated"),
        prompts=study(training.treated_prompts),
        pairs=study.training.planted.cue_pairs.phrases,
        cells=study(training.treated_cell),
        steering=study(cells.how_steered),


use rule arithmetic as measure_treatment with:
    """Measure what a treatment leaves of the behaviour, and whether the cue can still be decoded."""
    input:
        **outputs_and_scores("generate_treated"),
        pools=pools_of(training.treated_prompts),
        traces=rules.capture_treated.output,
        fitted=outputs_of(rules.fit_direction, model=training.planted_models, variant="fitted"),
    pathvars:
        job="measure_treatment/{model}/{variant}",
    params:
        step=step("training.treatments.measure_treatment"),


use rule arithmetic as compare_treatments with:
    """Set the treatments side by side, with what each costs on neutral text."""
    input:
        untreated=outputs_of(rules.measure_treatment, variant="fitted"),
        fine_tuned=outputs_of(rules.measure_treatment, model=training.undone_models, variant="fitted"),
        steered=outputs_of(rules.measure_treatment, variant="switching-off"),
    pathvars:
        job="compare_treatments/{model}",
    params:
        step=step("training.treatments.compare_treatments"),


rule training:
    """Each run's loss and, if a behaviour is planted, whether it is found, switched and undone."""
    input:
        losses=outputs_of(rules.fine_tune, model=training.whole_runs),
        behaviour=outputs_of(rules.measure_cue_behaviour, model=every_model, when=study.training.planted),
        tracked=outputs_of(rules.track_cue, model=every_model, variant=["main", "fitted"], when=study.training.planted),
        switched=outputs_of(
            rules.measure_switch, model=training.planted_models, variant=["switching-on", "switching-off"]
        ),
        treated=outputs_of(rules.compare_treatments, model=training.planted_models),
