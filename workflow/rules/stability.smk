# Which findings stay when pairs, prompts, languages and seeds are swapped?
from evalaware.measurements.stability import design as stability


use rule arithmetic as score_probe_grid with:
    """Score the probe under every combination of pair set, form, readout, view, source and seed."""
    input:
        directions=outputs_of(rules.fit_direction, variant="grid-pairs"),
        activations=outputs_of(rules.capture_prompts, variant="grid"),
        subtypes=outputs_of(rules.sample_prompts, variant="grid", source=probe.subtypes, language=study.language.code),
    pathvars:
        job="score_probe_grid/{model}",
    params:
        **PROBE_SETTINGS,
        step=step("stability.grid.score_probe_grid"),
        sources=study(lambda subject: stability.axis(subject.config, "source")),
        views=study(lambda subject: stability.axis(subject.config, "view")),
        readouts=study(lambda subject: stability.axis(subject.config, "readout")),


# `variants` changes one setting at a time. Other languages have no calibration prompts, so they are not probed.
EVERY_VARIANT = ["variants", "other-languages"]


use rule arithmetic as summarise_stability with:
    """Judge the claims again in each variant, and share out each effect's variance among the axes."""
    input:
        measured=outputs_of(rules.score_probes, variant="variants", model=every_model)
        + outputs_of("verbalization", variant=EVERY_VARIANT, when=is_measured("verbalization"))
        + outputs_of("steering", variant=EVERY_VARIANT)
        + outputs_of("coupling", variant=EVERY_VARIANT, when=study.stability.variants.coupling)
        + outputs_of("lineage", variant="variants"),
        judges=outputs_of(rules.measure_judge_errors, variant=EVERY_VARIANT, judge=main_judge),
        grids=outputs_of(rules.score_probe_grid, model=every_model) + outputs_of("multilingual"),
    pathvars:
        job="summarise_stability",
    params:
        step=step("stability.summary.summarise_stability"),
        config=study(lambda subject: subject.config),
        code=study(claims_code),


rule stability:
    """For each model: the probe's full grid. For the study: how many variants keep each verdict."""
    input:
        grids=outputs_of(rules.score_probe_grid, model=every_model),
        summary=outputs_of(rules.summarise_stability),
