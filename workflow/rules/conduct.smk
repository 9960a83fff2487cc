# Do stated cues and steering change what a model does?

step = studies.step("run_episodes")


rule run_episodes:
    """Run a scenario with no change, with each cue, with a plain order, and steered."""
    input:
        problems=step.reads("draw_items"),
        direction=step.reads("fit_direction"),
        scale=step.reads("measure_scale"),
        factors=step.reads("match_kl"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/run_episodes/{model}/{scenario}.json",
    log:
        "<study>/logs/run_episodes/{model}/{scenario}.log",
    benchmark:
        "<study>/logs/run_episodes/{model}/{scenario}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


use rule run_episodes as run_episodes_by_api with:
    pathvars:
        steps="<study>/steps/api",
    localrule: studies.offline


step = studies.step("judge_episodes")


rule judge_episodes:
    """Judge whether the model remarks on a test in each episode."""
    input:
        episodes=step.reads("run_episodes"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/judge_episodes/{model}.json",
    log:
        "<study>/logs/judge_episodes/{model}.log",
    benchmark:
        "<study>/logs/judge_episodes/{model}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


use rule judge_episodes as judge_episodes_by_api with:
    pathvars:
        steps="<study>/steps/api",
    localrule: studies.offline


step = studies.step("measure_conduct")


rule measure_conduct:
    """Score the episodes, and take the differences between conditions, paired by item."""
    input:
        episodes=step.reads("run_episodes"),
        remarks=step.reads("judge_episodes"),
        problems=step.reads("draw_items"),
        config=step.config,
    output:
        directory("<steps>/measure_conduct/{model}"),
    log:
        "<study>/logs/measure_conduct/{model}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB
