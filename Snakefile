from snakemake.utils import min_version

min_version("9.27")

from evalaware.dag.snakefile import Studies, drop_default_rate_limit

# The config holds overrides of conf/, such as `--config study=smoke`. The wildcard {study} names a study's folder.
studies = Studies(config, lambda: workflow.cores)


include: "workflow/rules/common.smk"
# The paper's method.
include: "workflow/rules/prompts.smk"
include: "workflow/rules/software.smk"
include: "workflow/rules/probe.smk"
include: "workflow/rules/verbalization.smk"
include: "workflow/rules/coupling.smk"
include: "workflow/rules/steering.smk"
include: "workflow/rules/steering_search.smk"
include: "workflow/rules/lineage.smk"
include: "workflow/rules/report.smk"
# What the other studies add.
include: "workflow/rules/multilingual.smk"
include: "workflow/rules/dose_response.smk"
include: "workflow/rules/stability.smk"
include: "workflow/rules/conduct.smk"
include: "workflow/rules/behaviour.smk"
include: "workflow/rules/fakes.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/situational.smk"
include: "workflow/rules/silent.smk"
include: "workflow/rules/audit.smk"
include: "workflow/rules/reanalysis.smk"


rule all:
    default_target: True
    input:
        studies.goals,


onstart:
    studies.start()
    drop_default_rate_limit(workflow)


onsuccess:
    studies.finish(failed=False)


onerror:
    studies.finish(failed=True)
