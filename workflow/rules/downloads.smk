rule downloads:
    """Fetch a model's or a judge's weights, for compute jobs that have no network."""
    input:
        study.needs,
    output:
        touch("downloads/{job}.done"),
    log:
        "../logs/downloads/{job}.log",
    localrule: study.offline
    threads: study.threads
    resources:
        **study.resources,
    shell:
        study.command
