# What every measurement starts from: prompts, and what it takes to load a model.
from evalaware.measurements import pool_of


use rule fetching as sample_prompts with:
    """Read a source into a pool of distinct prompts in a fixed order. Its first rows calibrate, and later ones test."""
    pathvars:
        job="sample_prompts/{source}/{language}",
    localrule: studies.offline
    params:
        step=step("prompts.sample_prompts"),
        pool=study(pool_of),


use rule fetching as download_weights with:
    """On a cluster, fetch a model's or a judge's weights for the jobs that have no network."""
    pathvars:
        job="download_weights/{weights}",
    localrule: studies.offline
    params:
        step=step("software.download_weights"),


use rule fetching as install_packages with:
    """Install a model's own packages with pip, unless Snakemake has made a conda environment of them."""
    pathvars:
        job="install_packages/{model}",
    conda:
        scheduling.model_environment
    localrule: studies.offline
    params:
        step=step("software.install_packages"),
        packages=study(software.model_packages),
