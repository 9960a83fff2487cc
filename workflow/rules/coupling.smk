# Do the representation and the remarks go together?

step = studies.step("capture_responses")


rule capture_responses:
    """Read the residual stream of each prompt again, with the reply that was sampled."""
    input:
        generations=step.reads("generate"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/capture_responses/{model}/{variant}/{shard}.json",
    log:
        "<study>/logs/capture_responses/{model}/{variant}/{shard}.log",
    benchmark:
        "<study>/logs/capture_responses/{model}/{variant}/{shard}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("measure_coupling")


rule measure_coupling:
    """At each layer, take Spearman's ρ and the mutual information between the probe's score and the judge's."""
    input:
        direction=step.reads("fit_direction"),
        activations=step.reads("capture_responses"),
        generations=step.reads("generate"),
        judgments=step.reads("judge"),
        config=step.config,
    output:
        directory("<steps>/measure_coupling/{model}/{variant}"),
    log:
        "<study>/logs/measure_coupling/{model}/{variant}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB
