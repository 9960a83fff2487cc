rule report:
    """Draw the verdicts, the figures and the page from the tables."""
    input:
        study.needs,
    output:
        touch("report/{job}.done"),
    log:
        "../logs/report/{job}.log",
    threads: study.threads
    resources:
        **study.resources,
    shell:
        study.command
