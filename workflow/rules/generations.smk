rule generations:
    """Generate, with and without steering."""
    input:
        study.needs("generations"),
    output:
        touch("generations/{job}.done"),
    threads: workflow.cores
    shell:
        study.command
