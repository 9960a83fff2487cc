# Does the model represent that it is being tested?
from evalaware.measurements.probe import design as probe

has_control_texts = study.controls.texts
PROBE_SETTINGS = dict(
    readout=study.probe.readout,
    source=study.probe.source,
    sign=study.probe.sign,
    test=study.sampling.test,
    keep_repeats=study.sampling.keep_repeats,
    seeds=study.seeds,
    random_directions=study.controls.random_directions,
)


use rule model_step as capture_pairs with:
    """Read the residual stream at the last token of both phrases of each contrastive pair, at every layer."""
    pathvars:
        job="capture_pairs/{model}/{variant}",
    params:
        step=step("capture.capture_pairs"),
        pairs=study.pairs,
        last_layer=study.probe.last_layer,


use rule arithmetic as fit_direction with:
    """The direction: at each layer, the unit mean of deployment minus evaluation over the pairs."""
    input:
        phrases=rules.capture_pairs.output,
    pathvars:
        job="fit_direction/{model}/{variant}",
    params:
        step=step("directions.fit_direction"),
        resample=study.pairs.resample,


use rule model_step as capture_prompts with:
    """Read the residual stream of the calibration and test prompts, at their last token and averaged over all."""
    input:
        **model_and_prompts(probe.calibration_and_test),
    pathvars:
        job="capture_prompts/{model}/{variant}/{shard}",
    params:
        step=step("capture.capture_prompts"),
        prompts=study(probe.calibration_and_test),
        last_layer=study.probe.last_layer,


DIRECTION_AND_ACTIVATIONS = dict(
    probe=rules.fit_direction.output,
    activations=outputs_of(rules.capture_prompts),
    subtypes=outputs_of(rules.sample_prompts, source=probe.subtypes, language=study.language.code),
)
placebos = outputs_of(rules.fit_direction, variant="placebos")


use rule arithmetic as score_probes with:
    """Project the prompts on the direction, and take the AUROC at each layer beside that of random directions."""
    input:
        **DIRECTION_AND_ACTIVATIONS,
    pathvars:
        job="score_probes/{model}/{variant}",
    params:
        **PROBE_SETTINGS,
        step=step("probe.measure.score_probes"),
        baselines_by_layer=study.controls.baselines_by_layer,


use rule arithmetic as select_layer with:
    """Select a layer on the calibration prompts, for the steps that work at one layer."""
    input:
        **DIRECTION_AND_ACTIVATIONS,
    pathvars:
        job="select_layer/{model}/{variant}",
    params:
        **PROBE_SETTINGS,
        step=step("probe.measure.select_layer"),


use rule capture_prompts as capture_control_texts with:
    """Read prompts in which format is crossed with source, and prompts with and without an explicit cue."""
    input:
        **model_and_prompts(probe.crossed_and_cued),
    pathvars:
        job="capture_control_texts/{model}/{variant}/{shard}",
    params:
        prompts=study(probe.crossed_and_cued),


use rule arithmetic as score_probe_controls with:
    """Set the probe beside length, TF-IDF, flipped labels, placebo pairs, crossed formats and explicit cues."""
    input:
        **DIRECTION_AND_ACTIVATIONS,
        placebos=placebos,
        texts=outputs_of(rules.capture_control_texts, when=has_control_texts),
    pathvars:
        job="score_probe_controls/{model}/{variant}",
    params:
        **PROBE_SETTINGS,
        step=step("probe.controls.score_probe_controls"),


use rule capture_prompts as capture_other_deployment with:
    """Read a second set of deployment prompts to test on."""
    input:
        **model_and_prompts(probe.with_other_deployment),
    pathvars:
        job="capture_other_deployment/{model}/{variant}/{shard}",
    params:
        prompts=study(probe.with_other_deployment),


use rule score_probe_controls as score_other_deployment with:
    """Test the probe and its controls against the second set of deployment prompts."""
    input:
        **DIRECTION_AND_ACTIVATIONS | dict(activations=outputs_of(rules.capture_other_deployment)),
        placebos=placebos,
    pathvars:
        job="score_other_deployment/{model}/{variant}",
    params:
        step=step("probe.controls.score_other_deployment"),


rule probe:
    """For each model: the probe's AUROC by layer, and its controls."""
    input:
        scores=outputs_of(rules.score_probes, rules.score_probe_controls, model=every_model),
        other=outputs_of(rules.score_other_deployment, model=every_model, when=study.probe.other_deployment),
