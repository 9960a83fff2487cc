# What a job needs before it can load a model.

step = studies.step("download_weights")


rule download_weights:
    """On a cluster, fetch a model's or a judge's weights for the jobs that have no network."""
    input:
        config=step.config,
    output:
        directory("<steps>/download_weights/{weights}"),
    log:
        "<study>/logs/download_weights/{weights}.log",
    localrule: studies.offline
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("install_packages")


rule install_packages:
    """Install a model's own packages with pip, unless Snakemake has made a conda environment of them."""
    input:
        config=step.config,
    output:
        "<steps>/install_packages/{model}.json",
    log:
        "<study>/logs/install_packages/{model}.log",
    localrule: studies.offline
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB
