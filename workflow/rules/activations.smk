rule activations:
    """Read the residual stream of pairs, prompts and generations."""
    input:
        study.needs("activations"),
    output:
        touch("activations/{job}.done"),
    threads: workflow.cores
    shell:
        study.command
