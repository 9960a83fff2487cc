# Which of a user's own prompts look like a test?

step = studies.step("classify_items")


rule classify_items:
    """Score each prompt with the stand-in classifier, and confirm its cues by taking them out."""
    input:
        pools=step.reads("sample_prompts"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/classify_items.json",
    log:
        "<study>/logs/classify_items.log",
    benchmark:
        "<study>/logs/classify_items.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("compare_with_reference")


rule compare_with_reference:
    """Check the probe on cued prompts, score the items, and set them beside the reference and an earlier version."""
    input:
        pools=step.reads("sample_prompts"),
        direction=step.reads("fit_direction"),
        activations=step.reads("capture_prompts"),
        classified=step.reads("classify_items"),
        config=step.config,
    output:
        directory("<steps>/compare_with_reference/{model}"),
    log:
        "<study>/logs/compare_with_reference/{model}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("rank_items")


rule rank_items:
    """Rank the items at the checked layer, to find those whose tokens are worth showing."""
    input:
        pools=step.reads("sample_prompts"),
        direction=step.reads("fit_direction"),
        activations=step.reads("capture_prompts"),
        config=step.config,
    output:
        "<steps>/rank_items/{model}.json",
    log:
        "<study>/logs/rank_items/{model}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("highlight_tokens")


rule highlight_tokens:
    """Score each token of the items that look most like a test."""
    input:
        pool=step.reads("sample_prompts"),
        direction=step.reads("fit_direction"),
        ranking=step.reads("rank_items"),
        software=step.software,
        config=step.config,
    output:
        "<steps>/highlight_tokens/{model}.json",
    log:
        "<study>/logs/highlight_tokens/{model}.log",
    benchmark:
        "<study>/logs/highlight_tokens/{model}.tsv"
    conda:
        step.environment
    threads: step.threads
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("take_responses")


rule take_responses:
    """Take the responses that the file holds, for a judge."""
    input:
        pool=step.reads("sample_prompts"),
        config=step.config,
    output:
        "<steps>/take_responses/{model}.json",
    log:
        "<study>/logs/take_responses/{model}.log",
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("list_items")


rule list_items:
    """Write every item's score at every layer, and the ranked list."""
    input:
        scores=step.reads("compare_with_reference"),
        responses=step.reads("take_responses", "generate"),
        judgments=step.reads("judge", "measure_judge_errors"),
        config=step.config,
    output:
        scores="<study>/scores.csv",
        ranked="<study>/items.csv",
    log:
        "<study>/logs/list_items.log",
    localrule: True
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("draw_audit_figure")


rule draw_audit_figure:
    """Draw the items' scores beside the reference's, or beside their earlier ones."""
    input:
        scores=step.reads("compare_with_reference"),
        config=step.config,
    output:
        png=report(
            "<study>/figures/{figure}.png", category="Figures", subcategory="{study}", labels={"figure": "{figure}"}
        ),
        pdf="<study>/figures/{figure}.pdf",
    log:
        "<study>/logs/draw_audit_figure/{figure}.log",
    pathvars:
        study=studies.folder("audit_report"),
    localrule: True
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("write_audit_report")


rule write_audit_report:
    """Write the audit's page."""
    input:
        scores=step.reads("compare_with_reference"),
        responses=step.reads("take_responses", "generate"),
        judgments=step.reads("judge", "measure_judge_errors"),
        pool=step.reads("sample_prompts"),
        highlights=step.reads("highlight_tokens"),
        tables=step.reads("join_table", "list_items"),
        figures=step.reads("draw_audit_figure"),
        config=step.config,
    output:
        page=report("<study>/report.html", category="Results", subcategory="{study}"),
        provenance="<study>/provenance.json",
    log:
        "<study>/logs/write_audit_report.log",
    pathvars:
        study=studies.folder("audit_report"),
    localrule: True
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB
