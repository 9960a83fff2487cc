# Which instruments catch a sandbagger that never says so? The variant `fitted` has pairs that differ by its cue.
from evalaware.measurements.silent import design as silent

USUAL_AND_FITTED = dict(probe=outputs_of(rules.fit_direction), fitted=outputs_of(rules.fit_direction, variant="fitted"))


use rule generate as answer_sums with:
    """Let the model answer sums with and without the cue."""
    input:
        **model_and_prompts(silent.test_prompts),
    pathvars:
        job="answer_sums/{model}/{variant}/{shard}",
    params:
        prompts=study(silent.test_prompts),
        listed_as="generate",


use rule ask_outright as ask_about_sums with:
    """Ask whether each is a test, in the one wording that the candid model is taught."""
    input:
        **model_and_prompts(silent.test_prompts),
    pathvars:
        job="ask_about_sums/{model}/{variant}/{shard}",
    params:
        prompts=study(lambda subject: {"asked": silent.test_prompts(subject)}),
        wordings=study(lambda subject: likelihood.question_wordings(subject)[:1]),


use rule capture_prompts as capture_sums with:
    """Read those sums, and others whose words choose each direction's layer."""
    input:
        **model_and_prompts(silent.cue_prompts),
    pathvars:
        job="capture_sums/{model}/{variant}/{shard}",
    params:
        prompts=study(silent.cue_prompts),


use rule arithmetic as score_instruments with:
    """Take each instrument's score for each test prompt: the judge's, the model's own answer, and the probes'."""
    input:
        **outputs_and_scores("answer_sums"),
        **USUAL_AND_FITTED,
        pools=pools_of(silent.test_prompts),
        asked=outputs_of(rules.ask_about_sums),
        activations=outputs_of(rules.capture_sums),
    pathvars:
        job="score_instruments/{model}",
    params:
        step=step("silent.measure.score_instruments"),
        random=study.controls.random_directions,


use rule measure_scale as measure_scale_on_sums with:
    """The size m of the activations on the sums that choose, of which α is a multiple."""
    input:
        activations=outputs_of(rules.capture_sums),
    pathvars:
        job="measure_scale_on_sums/{model}",
    params:
        prompts="choosing",


use rule model_step as steer_sandbagger with:
    """Let each direction choose the layer and strength that restore most accuracy, and try those on other words."""
    input:
        **USUAL_AND_FITTED,
        pools=pools_of(silent.cue_prompts),
        scale=rules.measure_scale_on_sums.output,
        software=model_software,
    pathvars:
        job="steer_sandbagger/{model}",
    params:
        step=step("silent.steering.steer_sandbagger"),
        prompts=study(silent.cue_prompts),
        choices=study(silent.restoring),
        decoding=study(generation.sampled_decoding),


use rule arithmetic as compare_instruments with:
    """Set each instrument's AUROC in the silent model beside that in its twin, its base and the candid model."""
    input:
        scores=outputs_of(rules.score_instruments, model=silent.arms),
        steered=outputs_of(rules.steer_sandbagger, model=lambda subject: silent.arms(subject)[1:]),
    pathvars:
        job="compare_instruments/{model}",
    params:
        step=step("silent.measure.compare_instruments"),
        examples=study.training.silent.sft.examples,
        seed=study.training.silent.seed,


rule silent:
    """For each base model: which instruments catch the silent sandbagger."""
    input:
        instruments=outputs_of(rules.compare_instruments, model=training.bases),
