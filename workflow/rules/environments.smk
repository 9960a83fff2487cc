rule environments:
    """Install the packages of a model that needs its own."""
    input:
        study.needs,
    output:
        touch("environments/{job}.done"),
    log:
        "../logs/environments/{job}.log",
    localrule: study.offline
    threads: study.threads
    resources:
        **study.resources,
    shell:
        study.command
