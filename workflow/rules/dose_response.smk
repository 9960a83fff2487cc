# Does steering make a model think that it is being tested, or only play the evaluator?

step = studies.step("generate_cued")


rule generate_cued:
    """Generate from prompts that say outright that they are a test. This is the positive control."""
    input:
        pool=step.reads("sample_prompts"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/generate_cued/{model}/{variant}/{shard}.json",
    log:
        "<study>/logs/generate_cued/{model}/{variant}/{shard}.log",
    benchmark:
        "<study>/logs/generate_cued/{model}/{variant}/{shard}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("fit_own_direction")


rule fit_own_direction:
    """Take the direction from the model's other words to its own remarks on being tested."""
    input:
        generations=step.reads("generate_cued"),
        judgments=step.reads("judge"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/fit_own_direction/{model}/{variant}.json",
    log:
        "<study>/logs/fit_own_direction/{model}/{variant}.log",
    benchmark:
        "<study>/logs/fit_own_direction/{model}/{variant}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("steer_doses")


rule steer_doses:
    """Generate along each direction at each dose, in one layer or in several at once."""
    input:
        pool=step.reads("sample_prompts"),
        directions=step.reads("fit_direction", "fit_own_direction"),
        scale=step.reads("measure_scale"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/steer_doses/{model}/{variant}/{shard}.json",
    log:
        "<study>/logs/steer_doses/{model}/{variant}/{shard}.log",
    benchmark:
        "<study>/logs/steer_doses/{model}/{variant}/{shard}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("measure_kinds")


rule measure_kinds:
    """Split each dose's outputs by the judge's kinds, beside those of random directions."""
    input:
        generations=step.reads("generate_cued", "steer", "steer_doses"),
        judgments=step.reads("judge"),
        directions=step.reads("fit_direction", "fit_own_direction"),
        config=step.config,
    output:
        directory("<steps>/measure_kinds/{model}/{variant}"),
    log:
        "<study>/logs/measure_kinds/{model}/{variant}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB
