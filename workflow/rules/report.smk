# Every model's results → the study's folder. Each of these files is a target.
from evalaware.study import exports

EVERY_OUTPUT = dict(
    generations=studies.gathering(lambda contents, _: contents.generations),
    judgments=studies.gathering(lambda contents, _: contents.judgments),
)
report_folder = studies.folder(when=not studies.config.is_audit)


use rule arithmetic as measure_labelled with:
    """Set a reader's labels of the study's own outputs beside the judge's scores."""
    input:
        **EVERY_OUTPUT,
    pathvars:
        job="measure_labelled/{judge}",
    params:
        step=step("study.labelled.measure_labelled"),
        labels=study.labels,


# A study that is named by a target's folder alone is written a file at a time.
use rule writing as join_table with:
    """Join one table's rows from every model, and set the paper's numbers beside them."""
    input:
        measured=studies.gathering(lambda contents, own: contents.writers_of([own["table"]])),
    output:
        "<study>/steps/<job>.json",
        table_file("{table}"),
    pathvars:
        study=studies.folder(configured=False),
        job="join_table/{table}",
    wildcard_constraints:
        table=r"(?!generations\.csv)[^/]+",
    localrule: True
    params:
        step=step("study.report.write_tables_and_figures"),
        tables=study(lambda subject: [subject.wildcards["table"]]),


use rule writing as draw_figure with:
    """Draw one figure from the tables."""
    input:
        tables=studies.results(lambda contents, own: contents.tables_behind([own["figure"]])),
    output:
        "<study>/steps/<job>.json",
        *figure_files("{figure}"),
    pathvars:
        study=studies.folder(configured=False),
        job="draw_figure/{figure}",
    localrule: True
    params:
        step=step("study.report.write_tables_and_figures"),
        figures=study(lambda subject: [subject.wildcards["figure"]]),
        code=study(lambda subject: figures_code(subject, [subject.wildcards["figure"]])),


use rule writing as judge_claims with:
    """Give each claim its verdicts: by the paper's own criterion, and against fair controls."""
    input:
        tables=studies.results(lambda contents, _: contents.tables_behind_claims),
    output:
        "<study>/steps/<job>.json",
        shown("claims.json", "Results"),
    pathvars:
        job="judge_claims",
    localrule: True
    params:
        step=step("study.report.judge_claims"),
        code=study(claims_code),


use rule arithmetic as export_direction with:
    """Write a model's direction and scale, with what they were fitted on, for use outside the workflow."""
    input:
        probe=outputs_of(rules.fit_direction),
        activations=studies.gathering(lambda contents, own: contents.activations_of(own["model"])),
    output:
        "<study>/steps/<job>.json",
        "<study>/directions/{model}.safetensors",
    pathvars:
        job="export_direction/{model}",
    localrule: True
    params:
        step=step("study.exports.export_direction"),
        source=study(exports.direction_source),


use rule arithmetic as export_generations with:
    """List every output, with its prompt, its steering and the judge's score."""
    input:
        **EVERY_OUTPUT,
    output:
        "<study>/steps/<job>.json",
        "<study>/tables/generations.csv",
    pathvars:
        job="export_generations",
    localrule: True
    params:
        step=step("study.exports.export_generations"),
        labels=study.labels.ids,


use rule writing as write_report with:
    """Write the page, its summary in Markdown, and what they were made from."""
    input:
        results=studies.results(lambda contents, _: contents.tables, lambda contents, _: contents.plots),
        claims=outputs_of(rules.judge_claims),
        exports=studies.gathering(lambda contents, _: contents.exports),
    output:
        "<study>/steps/<job>.json",
        shown("report.html", "Results"),
        "<study>/README.md",
        "<study>/provenance.json",
    pathvars:
        study=report_folder,
        job="write_report",
    localrule: True
    params:
        step=step("study.report.write_report"),
        code=study(report_code),


use rule fetching as track with:
    """Log the finished files to wandb. If that fails the run does not, and the next one tries again."""
    input:
        report=outputs_of(rules.write_report),
        directions=studies.gathering(lambda contents, _: contents.directions),
    pathvars:
        job="track",
    localrule: studies.offline
    params:
        step=step("study.tracking.track"),
        config=study(lambda subject: subject.config),
        tracking=study(lambda subject: subject.config.tracking.model_dump(exclude={"seconds"})),


# The configured study has one job for each measurement's tables and figures, since it is known here which those are.
for name, (tables, figures) in studies.files_by_measurement().items():

    rule:
        """Join one measurement's tables from every model, and draw its figures."""
        name:
            f"report_{name}"
        input:
            measured=studies.gathering(lambda contents, _, own=tables: contents.writers_of(own)),
            other_tables=studies.results(
                lambda all, _, own=(tables, figures): set(all.tables_behind(own[1])) - set(own[0])
            ),
        output:
            "<study>/steps/<job>.json",
            *map(table_file, tables),
            *(file for figure in figures for file in figure_files(figure)),
        log:
            "<study>/logs/<job>.log",
        pathvars:
            study=studies.folder(configured=True),
            job=f"report_{name}",
        localrule: True
        conda:
            scheduling.environment
        resources:
            **scheduling.resources,
        params:
            **rules.writing.params,
            step=step("study.report.write_tables_and_figures"),
            tables=tables,
            figures=figures,
            code=study(lambda subject, own=figures: figures_code(subject, own)),
        shell:
            JOB


studies.end_of_rules()
