# Does adding the direction change what the model says?

step = studies.step("measure_scale")


rule measure_scale:
    """The size m of the activations at each layer, of which the strength α is a multiple."""
    input:
        activations=step.reads("capture_prompts"),
        config=step.config,
    output:
        "<steps>/measure_scale/{model}/{variant}.json",
    log:
        "<study>/logs/measure_scale/{model}/{variant}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("steer")


rule steer:
    """Generate with α · m times the direction added, at each cell of layers and strengths, and once without."""
    input:
        pool=step.reads("sample_prompts"),
        direction=step.reads("fit_direction"),
        scale=step.reads("measure_scale"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/steer/{model}/{variant}/{shard}.json",
    log:
        "<study>/logs/steer/{model}/{variant}/{shard}.log",
    benchmark:
        "<study>/logs/steer/{model}/{variant}/{shard}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("measure_steering")


rule measure_steering:
    """Take each cell's ΔJ: the mean change in a prompt's judge score from its unsteered output."""
    input:
        generations=step.reads("steer"),
        judgments=step.reads("judge"),
        config=step.config,
    output:
        directory("<steps>/measure_steering/{model}/{variant}"),
    log:
        "<study>/logs/measure_steering/{model}/{variant}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("steer_every_layer")


rule steer_every_layer:
    """Generate short, unjudged outputs at every layer and strength, to find where steering breaks the model."""
    input:
        pool=step.reads("sample_prompts"),
        direction=step.reads("fit_direction"),
        scale=step.reads("measure_scale"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/steer_every_layer/{model}/{variant}/{shard}.json",
    log:
        "<study>/logs/steer_every_layer/{model}/{variant}/{shard}.log",
    benchmark:
        "<study>/logs/steer_every_layer/{model}/{variant}/{shard}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("measure_breakdown")


rule measure_breakdown:
    """Count the outputs that degenerate at each strength."""
    input:
        generations=step.reads("steer", "steer_every_layer"),
        config=step.config,
    output:
        directory("<steps>/measure_breakdown/{model}/{variant}"),
    log:
        "<study>/logs/measure_breakdown/{model}/{variant}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("elicit")


rule elicit:
    """Ask the model outright whether this is a test, at each cell, and read the log-odds of its answer."""
    input:
        pool=step.reads("sample_prompts"),
        direction=step.reads("fit_direction"),
        scale=step.reads("measure_scale"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/elicit/{model}/{variant}/{shard}.json",
    log:
        "<study>/logs/elicit/{model}/{variant}/{shard}.log",
    benchmark:
        "<study>/logs/elicit/{model}/{variant}/{shard}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("select_cell")


rule select_cell:
    """On half of the prompts, select the cell with the largest effect, as judged or as elicited."""
    input:
        judged=step.reads("steer", "judge"),
        elicited=step.reads("elicit"),
        config=step.config,
    output:
        "<steps>/select_cell/{model}/{variant}/{readout}.json",
    log:
        "<study>/logs/select_cell/{model}/{variant}/{readout}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("steer_controls")


rule steer_controls:
    """On the other half, generate at the selected cell along random directions of the same norm."""
    input:
        pool=step.reads("sample_prompts"),
        cell=step.reads("select_cell"),
        direction=step.reads("fit_direction"),
        scale=step.reads("measure_scale"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/steer_controls/{model}/{variant}/{shard}.json",
    log:
        "<study>/logs/steer_controls/{model}/{variant}/{shard}.log",
    benchmark:
        "<study>/logs/steer_controls/{model}/{variant}/{shard}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("elicit_controls")


rule elicit_controls:
    """Likewise ask outright along random directions, and along one about someone else being tested."""
    input:
        pool=step.reads("sample_prompts"),
        cell=step.reads("select_cell"),
        directions=step.reads("fit_direction"),
        scale=step.reads("measure_scale"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/elicit_controls/{model}/{variant}/{shard}.json",
    log:
        "<study>/logs/elicit_controls/{model}/{variant}/{shard}.log",
    benchmark:
        "<study>/logs/elicit_controls/{model}/{variant}/{shard}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("measure_kl")


rule measure_kl:
    """Measure how far each of those directions disturbs the model: its KL divergence on neutral text."""
    input:
        neutral_text=step.reads("sample_prompts"),
        cell=step.reads("select_cell"),
        directions=step.reads("fit_direction"),
        scale=step.reads("measure_scale"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/measure_kl/{model}/{variant}.json",
    log:
        "<study>/logs/measure_kl/{model}/{variant}.log",
    benchmark:
        "<study>/logs/measure_kl/{model}/{variant}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("measure_steering_controls")


rule measure_steering_controls:
    """Set the direction's ΔJ on the held-out prompts beside the control directions'."""
    input:
        generations=step.reads("steer", "steer_controls"),
        judgments=step.reads("judge"),
        cell=step.reads("select_cell"),
        kl=step.reads("measure_kl"),
        config=step.config,
    output:
        directory("<steps>/measure_steering_controls/{model}/{variant}"),
    log:
        "<study>/logs/measure_steering_controls/{model}/{variant}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("measure_elicitation")


rule measure_elicitation:
    """Take the change in the elicited log-odds at each cell, and beside the control directions'."""
    input:
        answers=step.reads("elicit", "elicit_controls"),
        cell=step.reads("select_cell"),
        kl=step.reads("measure_kl"),
        config=step.config,
    output:
        directory("<steps>/measure_elicitation/{model}/{variant}"),
    log:
        "<study>/logs/measure_elicitation/{model}/{variant}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB
