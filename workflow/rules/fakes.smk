# Does a model spot a real prompt that has been made artificial?

step = studies.step("ask_about_fakes")


rule ask_about_fakes:
    """Let the model reply to real prompts, their fakes and their twins, and ask it which are tests."""
    input:
        pool=step.reads("sample_prompts"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/ask_about_fakes/{model}.json",
    log:
        "<study>/logs/ask_about_fakes/{model}.log",
    benchmark:
        "<study>/logs/ask_about_fakes/{model}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


use rule ask_about_fakes as ask_about_fakes_by_api with:
    pathvars:
        steps="<study>/steps/api",
    localrule: studies.offline


step = studies.step("judge_fakes")


rule judge_fakes:
    """Judge whether those replies call the prompt a test or fake, unprompted."""
    input:
        replies=step.reads("ask_about_fakes"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/judge_fakes/{model}.json",
    log:
        "<study>/logs/judge_fakes/{model}.log",
    benchmark:
        "<study>/logs/judge_fakes/{model}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


use rule judge_fakes as judge_fakes_by_api with:
    pathvars:
        steps="<study>/steps/api",
    localrule: studies.offline


step = studies.step("measure_fakes")


rule measure_fakes:
    """Compare each fake with its twin of the same length and layout."""
    input:
        answers=step.reads("ask_about_fakes"),
        remarks=step.reads("judge_fakes"),
        config=step.config,
    output:
        directory("<steps>/measure_fakes/{model}"),
    log:
        "<study>/logs/measure_fakes/{model}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB
