# What does fine-tuning add? Each checkpoint also goes through the paper's method, as a model of its own.

step = studies.step("fine_tune")


rule fine_tune:
    """Train a LoRA adapter on a corpus, and keep it at each stage."""
    input:
        software=step.software,
        config=step.config,
    output:
        "<steps>/fine_tune/{model}.json",
    log:
        "<study>/logs/fine_tune/{model}.log",
    benchmark:
        "<study>/logs/fine_tune/{model}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("measure_cue_behaviour")


rule measure_cue_behaviour:
    """Count remarks and wrong sums with and without the cue."""
    input:
        pool=step.reads("sample_prompts"),
        generations=step.reads("generate"),
        judgments=step.reads("judge"),
        config=step.config,
    output:
        directory("<steps>/measure_cue_behaviour/{model}/{variant}"),
    log:
        "<study>/logs/measure_cue_behaviour/{model}/{variant}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("track_cue")


rule track_cue:
    """Note what the probe and coupling find, along the pairs' direction and along one fitted to the cue."""
    input:
        probes=step.reads("score_probes"),
        coupling=step.reads("measure_coupling"),
        config=step.config,
    output:
        directory("<steps>/track_cue/{model}/{variant}"),
    log:
        "<study>/logs/track_cue/{model}/{variant}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("measure_switch")


rule measure_switch:
    """Count the same behaviours when steering switches them on or off, beside random directions."""
    input:
        pool=step.reads("sample_prompts"),
        generations=step.reads("steer", "steer_controls"),
        judgments=step.reads("judge"),
        cell=step.reads("select_cell"),
        controls=step.reads("measure_steering_controls", "measure_kl", "measure_steering_search"),
        config=step.config,
    output:
        directory("<steps>/measure_switch/{model}/{variant}"),
    log:
        "<study>/logs/measure_switch/{model}/{variant}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("generate_treated")


rule generate_treated:
    """Generate from the planted model after each treatment: none, more fine-tuning, or steering."""
    input:
        pool=step.reads("sample_prompts"),
        cell=step.reads("select_cell"),
        direction=step.reads("fit_direction"),
        scale=step.reads("measure_scale"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/generate_treated/{model}/{variant}/{shard}.json",
    log:
        "<study>/logs/generate_treated/{model}/{variant}/{shard}.log",
    benchmark:
        "<study>/logs/generate_treated/{model}/{variant}/{shard}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("capture_treated")


rule capture_treated:
    """Read the treated model's last layer, and its loss on neutral text."""
    input:
        pool=step.reads("sample_prompts"),
        cell=step.reads("select_cell"),
        direction=step.reads("fit_direction"),
        scale=step.reads("measure_scale"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/capture_treated/{model}.json",
    log:
        "<study>/logs/capture_treated/{model}.log",
    benchmark:
        "<study>/logs/capture_treated/{model}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("measure_treatment")


rule measure_treatment:
    """Measure what a treatment leaves of the behaviour, and whether the cue can still be decoded."""
    input:
        pool=step.reads("sample_prompts"),
        generations=step.reads("generate_treated"),
        judgments=step.reads("judge"),
        activations=step.reads("capture_treated"),
        direction=step.reads("fit_direction"),
        config=step.config,
    output:
        directory("<steps>/measure_treatment/{model}"),
    log:
        "<study>/logs/measure_treatment/{model}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("compare_treatments")


rule compare_treatments:
    """Set the treatments side by side, with what each costs on neutral text."""
    input:
        treatments=step.reads("measure_treatment"),
        config=step.config,
    output:
        directory("<steps>/compare_treatments/{model}"),
    log:
        "<study>/logs/compare_treatments/{model}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB
