# The prompts that every measurement starts from.

step = studies.step("sample_prompts")


rule sample_prompts:
    """Read a source into a pool of distinct prompts in a fixed order. Its first rows calibrate, and later ones test."""
    input:
        config=step.config,
    output:
        "<steps>/sample_prompts/{source}/{language}.json",
    log:
        "<study>/logs/sample_prompts/{source}/{language}.log",
    localrule: studies.offline
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB
