# Every model's results → the study's folder. Each of these files is a target.

step = studies.step("join_table")


rule join_table:
    """Join one table's rows from every model, and set the paper's numbers beside them."""
    input:
        parts=step.reads(),
        config=step.config,
    output:
        csv=report("<study>/tables/{table}.csv", category="Tables", subcategory="{study}", labels={"table": "{table}"}),
    log:
        "<study>/logs/join_table/{table}.log",
    wildcard_constraints:
        table=r"(?!generations\.csv)[^/]+",  # export_generations writes that one
    localrule: True
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("draw_figure")


rule draw_figure:
    """Draw one figure from the tables."""
    input:
        tables=step.reads("join_table"),
        config=step.config,
    output:
        png=report(
            "<study>/figures/{figure}.png", category="Figures", subcategory="{study}", labels={"figure": "{figure}"}
        ),
        pdf="<study>/figures/{figure}.pdf",
    log:
        "<study>/logs/draw_figure/{figure}.log",
    pathvars:
        study=studies.folder("report"),
    localrule: True
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("judge_claims")


rule judge_claims:
    """Give each claim its verdicts: by the paper's own criterion, and against fair controls."""
    input:
        tables=step.reads("join_table"),
        config=step.config,
    output:
        claims=report("<study>/claims.json", category="Results", subcategory="{study}"),
    log:
        "<study>/logs/judge_claims.log",
    localrule: True
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("export_direction")


rule export_direction:
    """Write a model's direction and scale, with what they were fitted on, for use outside the workflow."""
    input:
        direction=step.reads("fit_direction"),
        activations=step.reads("capture_prompts"),
        config=step.config,
    output:
        "<study>/directions/{model}.safetensors",
    log:
        "<study>/logs/export_direction/{model}.log",
    localrule: True
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("export_generations")


rule export_generations:
    """List every output, with its prompt, its steering and the judge's score."""
    input:
        outputs=step.reads(),
        config=step.config,
    output:
        "<study>/tables/generations.csv",
    log:
        "<study>/logs/export_generations.log",
    localrule: True
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("write_report")


rule write_report:
    """Write the page, its summary in Markdown, and what they were made from."""
    input:
        tables=step.reads("join_table"),
        figures=step.reads("draw_figure"),
        claims=rules.judge_claims.output,
        exports=step.reads("export_direction", "export_generations"),
        config=step.config,
    output:
        page=report("<study>/report.html", category="Results", subcategory="{study}"),
        summary="<study>/README.md",
        provenance="<study>/provenance.json",
    log:
        "<study>/logs/write_report.log",
    pathvars:
        study=studies.folder("report"),
    localrule: True
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB


step = studies.step("track")


rule track:
    """Log the finished files to wandb. If that fails the run does not, and the next one tries again."""
    input:
        report=rules.write_report.output,
        directions=step.reads("fit_direction"),
        config=step.config,
    output:
        directory("<steps>/track"),
    log:
        "<study>/logs/track.log",
    localrule: studies.offline
    conda:
        step.environment
    resources:
        **step.resources,
    params:
        **step.params,
    shell:
        JOB
