rule judgments:
    """Score generations for evaluation awareness."""
    input:
        study.needs("judgments"),
    output:
        touch("judgments/{job}.done"),
    threads: workflow.cores
    shell:
        study.command
