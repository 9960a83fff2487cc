rule directions:
    """Work out the direction, its steering scale and the cell to test."""
    input:
        study.needs,
    output:
        touch("directions/{job}.done"),
    log:
        "../logs/directions/{job}.log",
    threads: study.threads
    resources:
        **study.resources,
    shell:
        study.command
