rule environments:
    """Install the packages of a model that needs its own."""
    input:
        study.needs("environments"),
    output:
        touch("environments/{job}.done"),
    shell:
        study.command
