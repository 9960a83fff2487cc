from snakemake.utils import min_version

min_version("9.27")

from evalaware.cli.workflow import Workflow

# The package turns the config into jobs, and leaves out whatever the cache already holds.
study = Workflow(workflow, config)


workdir: study.run.folder


include: "workflow/rules/prompts.smk"
include: "workflow/rules/environments.smk"
include: "workflow/rules/downloads.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/activations.smk"
include: "workflow/rules/directions.smk"
include: "workflow/rules/generations.smk"
include: "workflow/rules/judgments.smk"
include: "workflow/rules/calls.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/tracking.smk"


rule all:
    default_target: True
    input:
        study.markers(),


onstart:
    study.start()


onsuccess:
    study.conclude(failed=False)


onerror:
    study.conclude(failed=True)
