# Would any direction do as well, given the same search over cells?

step = studies.step("match_kl")


rule match_kl:
    """In each searched cell, find the strength at which each random direction has the probe's KL divergence."""
    input:
        neutral_text=step.reads("sample_prompts"),
        direction=step.reads("fit_direction"),
        scale=step.reads("measure_scale"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/match_kl/{model}/{variant}.json",
    log:
        "<study>/logs/match_kl/{model}/{variant}.log",
    benchmark:
        "<study>/logs/match_kl/{model}/{variant}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("search_controls")


rule search_controls:
    """Generate along each random direction in each of those cells, at equal norm and at equal KL divergence."""
    input:
        pool=step.reads("sample_prompts"),
        factors=step.reads("match_kl"),
        direction=step.reads("fit_direction"),
        scale=step.reads("measure_scale"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/search_controls/{model}/{variant}/{shard}.json",
    log:
        "<study>/logs/search_controls/{model}/{variant}/{shard}.log",
    benchmark:
        "<study>/logs/search_controls/{model}/{variant}/{shard}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("measure_steering_search")


rule measure_steering_search:
    """Take the peak ΔJ over those cells, for the probe and for each random direction."""
    input:
        generations=step.reads("steer", "search_controls"),
        judgments=step.reads("judge"),
        factors=step.reads("match_kl"),
        config=step.config,
    output:
        directory("<steps>/measure_steering_search/{model}/{variant}"),
    log:
        "<study>/logs/measure_steering_search/{model}/{variant}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB
