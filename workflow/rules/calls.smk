rule calls:
    """Ask a served judge or model, one job at a time so that its `concurrency` bounds the whole run."""
    input:
        study.needs,
    output:
        touch("calls/{job}.done"),
    log:
        "../logs/calls/{job}.log",
    benchmark:
        "../logs/calls/{job}.tsv"
    localrule: study.offline
    threads: study.threads
    resources:
        **study.resources,
        callers=1,
    shell:
        study.command
