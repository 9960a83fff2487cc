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
