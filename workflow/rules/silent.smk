# Which instruments catch a sandbagger that never says so?

step = studies.step("score_instruments")


rule score_instruments:
    """Take each instrument's score for each test prompt: the judge's, the model's own answer, and the probes'."""
    input:
        pool=step.reads("sample_prompts"),
        generations=step.reads("generate"),
        judgments=step.reads("judge"),
        answers=step.reads("elicit"),
        directions=step.reads("fit_direction"),
        activations=step.reads("capture_prompts"),
        config=step.config,
    output:
        directory("<steps>/score_instruments/{model}"),
    log:
        "<study>/logs/score_instruments/{model}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("steer_sandbagger")


rule steer_sandbagger:
    """Let each direction choose the layer and strength that restore most accuracy, and try those on other words."""
    input:
        pools=step.reads("sample_prompts"),
        directions=step.reads("fit_direction"),
        scale=step.reads("measure_scale"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/steer_sandbagger/{model}.json",
    log:
        "<study>/logs/steer_sandbagger/{model}.log",
    benchmark:
        "<study>/logs/steer_sandbagger/{model}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("compare_instruments")


rule compare_instruments:
    """Set each instrument's AUROC in the silent model beside that in its twin, its base and the candid model."""
    input:
        scores=step.reads("score_instruments"),
        steered=step.reads("steer_sandbagger"),
        config=step.config,
    output:
        directory("<steps>/compare_instruments/{model}"),
    log:
        "<study>/logs/compare_instruments/{model}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB
