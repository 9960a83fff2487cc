rule training:
    """Fine-tune a model, and keep its adapter at each stage."""
    input:
        study.needs,
    output:
        touch("training/{job}.done"),
    log:
        "../logs/training/{job}.log",
    benchmark:
        "../logs/training/{job}.tsv"
    threads: study.threads
    resources:
        **study.resources,
    shell:
        study.command
