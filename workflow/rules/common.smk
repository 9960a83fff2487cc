# How to read a rule. It takes its log, environment and resources from one of the five below, and has:
#   input     other rules' outputs. `outputs_of(rule, ...)` gathers all shards, for these wildcards or the job's own.
#   params    `step` is the function that it runs. `study.x.y` is a setting, and `study(f)` follows from settings.
#   pathvars  `job` names its output, steps/<job>.json: a receipt that lists its artifacts. Its log is logs/<job>.log.
#   localrule keeps it on a cluster's login node. Snakemake does not pass this on to a rule that uses another.
# {variant} is `main`, or a set of changed settings that one job works through. {shard} and {part} fit the wall time.
# The rule that bears a measurement's name asks for the jobs whose tables go into the report.
from evalaware.dag.contents import claims_code, figures_code, report_code
from evalaware.dag.scheduling import Scheduling
from evalaware.steps import cells, generation, judging, likelihood, prompts, software
from evalaware.steps.subject import every_judge, every_model, main_judge

study, step, outputs_of, pools_of = studies.settings, studies.step, studies.outputs_of, studies.pools_of
scheduling = Scheduling(studies, lambda: workflow.cores)
JOB = (
    "printf %s {params.call.arguments:q} | python3 -P {params.call.command:q} {resources.gpu} {resources.attempt}"
    " 2>&1 | tee {log:q}"
)

is_measured = lambda name: lambda subject: name in subject.config.measurements
model_packages = outputs_of("install_packages", when=software.model_packages)
model_weights = outputs_of("download_weights", weights=software.weights_of_model)
model_software = studies.with_stamp(
    model_packages + model_weights + outputs_of("fine_tune", model=software.tuning_runs)
)
model_and_prompts = lambda selection: dict(pools=pools_of(selection), software=model_software)
judge_software = studies.with_stamp(outputs_of("download_weights", weights=software.weights_of_judge))


pathvars:
    study=studies.folder(),
    job="unused",


wildcard_constraints:
    **dict.fromkeys(["model", "variant", "source", "language", "task", "judge", "shard", "part"], "[^/]+"),


rule arithmetic:
    """A step that runs no model."""
    input:
        studies.stamp,
    output:
        "<study>/steps/<job>.json",
    log:
        "<study>/logs/<job>.log",
    conda:
        scheduling.environment
    resources:
        **scheduling.resources,
    params:
        call=scheduling.call,
    shell:
        JOB


use rule arithmetic as fetching with:
    """A step that may need the network, which compute nodes often lack. It must say `localrule: studies.offline`."""
    params:
        network=True,


use rule arithmetic as judge_step with:
    """A step that may load a judge's model."""
    input:
        software=judge_software,
    benchmark:
        "<study>/logs/<job>.tsv"
    threads: scheduling.threads


use rule judge_step as model_step with:
    """A step that loads the model under study."""
    input:
        software=model_software,
    conda:
        scheduling.model_environment


use rule arithmetic as writing with:
    """A step that writes files for people, which its outputs list after the receipt. It must say `localrule: True`."""
    params:
        config=study(lambda subject: subject.config),


shown = lambda file, category: report(f"<study>/{file}", category=category, subcategory="{study}")
table_file = lambda name: shown(f"tables/{name}.csv", "Tables")
figure_files = lambda name: [shown(f"figures/{name}.png", "Figures"), f"<study>/figures/{name}.pdf"]
