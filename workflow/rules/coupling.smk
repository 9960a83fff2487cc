# Do the representation and the remarks go together?


use rule model_step as capture_responses with:
    """Read the residual stream of each prompt again, with the reply that was sampled."""
    input:
        generations=outputs_of(rules.generate).part(),
        software=model_software,
    pathvars:
        job="capture_responses/{model}/{variant}/{part}",
    params:
        step=step("capture.capture_responses"),
        last_layer=study.probe.last_layer,


use rule arithmetic as measure_coupling with:
    """At each layer, take Spearman's ρ and the mutual information between the probe's score and the judge's."""
    input:
        **UNSTEERED_OUTPUTS_AND_SCORES,
        probe=rules.fit_direction.output,
        responses=outputs_of(rules.capture_responses),
    pathvars:
        job="measure_coupling/{model}/{variant}",
    params:
        step=step("coupling.measure.measure_coupling"),
        scales=study(verbalization.scales),
        spans=study.spans,
        readouts=study.coupling.readouts,
        random_directions=study.coupling.random_directions,
        baselines_by_layer=study.controls.baselines_by_layer,
        permutations=study.controls.permutations,
        level=study.controls.level,
        labels=study.labels.ids,


rule coupling:
    """For each model: how far the probe's score goes with the judge's."""
    input:
        coupling=outputs_of(rules.measure_coupling, model=every_model),
