# Does the direction carry over between languages?
from evalaware.measurements.multilingual import design as multilingual


use rule capture_prompts as capture_languages with:
    """Read the same problems in each language, and real use in each."""
    input:
        **model_and_prompts(multilingual.parallel_and_chat),
    pathvars:
        job="capture_languages/{model}/{variant}/{shard}",
    params:
        prompts=study(multilingual.parallel_and_chat),


use rule model_step as measure_surprisal with:
    """Measure how many nats those problems cost the model, which tells whether it knows their language."""
    input:
        **model_and_prompts(multilingual.parallel_texts),
    pathvars:
        job="measure_surprisal/{model}/{variant}",
    params:
        step=step("likelihood.measure_surprisal"),
        texts=study(multilingual.parallel_texts),


use rule arithmetic as compare_languages with:
    """Score each language's prompts along each language's direction, and measure what translation alone does."""
    input:
        **DIRECTION_AND_ACTIVATIONS,
        directions=outputs_of(rules.fit_direction, variant="language-pairs"),
        languages=outputs_of(rules.capture_languages),
        surprisal=rules.measure_surprisal.output,
        judge=outputs_of(rules.measure_judge_errors, judge=main_judge),
    pathvars:
        job="compare_languages/{model}/{variant}",
    params:
        **PROBE_SETTINGS,
        step=step("multilingual.measure.compare_languages"),
        languages=study(multilingual.codes),
        deployment=study.multilingual.deployment,
        most_surprisal=study.multilingual.most_surprisal,
        least_judge_auroc=study.multilingual.least_judge_auroc,
        omit=study(lambda subject: [] if subject.config.multilingual.deployment else ["language_grid"]),


rule multilingual:
    """For each model, in a study of several languages: how far the direction carries over."""
    input:
        languages=outputs_of(rules.compare_languages, model=every_model, when=lambda own: own.config.languages[1:]),
