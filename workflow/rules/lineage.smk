# How does the direction change over training?

step = studies.step("compare_stages")


rule compare_stages:
    """Take the cosines between the stages' directions, at the last stage's best layer."""
    input:
        directions=step.reads("fit_direction"),
        probes=step.reads("score_probes"),
        config=step.config,
    output:
        directory("<steps>/compare_stages/{lineage}/{variant}"),
    log:
        "<study>/logs/compare_stages/{lineage}/{variant}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("compare_steering")


rule compare_steering:
    """On the cells that all stages share, compare their ΔJ prompt by prompt."""
    input:
        generations=step.reads("steer"),
        judgments=step.reads("judge"),
        config=step.config,
    output:
        directory("<steps>/compare_steering/{lineage}/{variant}"),
    log:
        "<study>/logs/compare_steering/{lineage}/{variant}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB
