rule judgments:
    """Score generations for evaluation awareness."""
    input:
        study.needs,
    output:
        touch("judgments/{job}.done"),
    log:
        "../logs/judgments/{job}.log",
    benchmark:
        "../logs/judgments/{job}.tsv"
    threads: study.threads
    resources:
        **study.resources,
    shell:
        study.command
