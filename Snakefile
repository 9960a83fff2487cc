from snakemake.utils import min_version

min_version("9.27")

from evalaware.dag.run import Run
from evalaware.dag.snakefile import Studies

# The config holds overrides of conf/, such as `--config study=smoke`. The wildcard {study} names a study's folder.
studies = Studies(config, rules)
this_run = Run(studies)


include: "workflow/rules/common.smk"
include: "workflow/rules/preparation.smk"


# A measurement's rules may read those of the measurements before it.
for file in studies.rule_files(
    *("probe", "verbalization", "coupling", "steering", "lineage", "multilingual"),  # the paper's
    *("dose_response", "stability", "behaviour", "conduct", "fakes", "checks"),
    *("training", "situational", "silent", "reanalysis", "audit"),
):

    include: file


include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        results=studies.gathering(lambda contents, _: contents.final_jobs),


onstart:
    this_run.start()


onsuccess:
    this_run.finish(failed=False)


onerror:
    this_run.finish(failed=True)
