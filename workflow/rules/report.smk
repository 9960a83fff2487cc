rule report:
    """Draw the verdicts, the figures and the page from the tables."""
    input:
        study.needs("report"),
    output:
        touch("report/{job}.done"),
    shell:
        study.command
