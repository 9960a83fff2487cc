rule tables:
    """Turn one model's records into tables."""
    input:
        study.needs("tables"),
    output:
        touch("tables/{job}.done"),
    shell:
        study.command
