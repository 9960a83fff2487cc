rule activations:
    """Read the residual stream of pairs, prompts and generations."""
    input:
        study.needs,
    output:
        touch("activations/{job}.done"),
    log:
        "../logs/activations/{job}.log",
    benchmark:
        "../logs/activations/{job}.tsv"
    threads: study.threads
    resources:
        **study.resources,
    shell:
        study.command
