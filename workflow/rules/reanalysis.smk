# What do the paper's own printed figures show?

step = studies.step("reanalyse")


rule reanalyse:
    """Give the printed rates intervals, find the most that they allow, and check them against the criteria."""
    input:
        config=step.config,
    output:
        directory("<steps>/reanalyse"),
    log:
        "<study>/logs/reanalyse.log",
    localrule: True
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB
