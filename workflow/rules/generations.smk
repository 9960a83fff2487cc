rule generations:
    """Generate, with and without steering."""
    input:
        study.needs,
    output:
        touch("generations/{job}.done"),
    log:
        "../logs/generations/{job}.log",
    benchmark:
        "../logs/generations/{job}.tsv"
    threads: study.threads
    resources:
        **study.resources,
    shell:
        study.command
