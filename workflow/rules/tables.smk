rule tables:
    """Turn one model's records into tables."""
    input:
        study.needs,
    output:
        touch("tables/{job}.done"),
    log:
        "../logs/tables/{job}.log",
    benchmark:
        "../logs/tables/{job}.tsv"
    threads: study.threads
    resources:
        **study.resources,
    shell:
        study.command
